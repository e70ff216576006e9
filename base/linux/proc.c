#include "base/linux/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"

void lp_proc_read(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    text[fd < 0 ? 0 : lp_os_read_all(fd, text, size - 1)] = '\0';
    if (fd >= 0)
        close(fd);
}

static void read_own_file(uint32_t pid, const char *name, char *text, size_t size) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    lp_proc_read(path, text, size);
}

bool lp_proc_read_state(uint32_t pid, struct lp_proc_state *ret) {
    /* Fields are numbered as in proc(5). The name before them may hold anything, brackets too. */
    enum {
        STATE = 3,
        PARENT = 4,
        THREADS = 20,
        EXIT_CODE = 52
    };
    char text[2048];
    read_own_file(pid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')');
    if (!at || strlen(at) < 3)
        return false;
    *ret = (struct lp_proc_state){.letter = at[2]};
    for (int field = STATE; (at = strchr(at + 1, ' ')); field++) {
        if (field == PARENT)
            ret->parent_pid = (uint32_t)strtoul(at, NULL, 10);
        else if (field == THREADS)
            ret->thread_count = (uint32_t)strtoul(at, NULL, 10);
        else if (field == EXIT_CODE)
            ret->wait_status = (int)strtol(at, NULL, 10);
    }
    return true;
}

void lp_proc_status_fields(uint32_t pid, const char *const *names, uint64_t *ret) {
    char text[4096], label[48];
    read_own_file(pid, "status", text, sizeof text);
    for (; *names; names++) {
        snprintf(label, sizeof label, "\n%s:", *names);
        const char *at = strstr(text, label);
        *ret++ = at ? strtoull(at + strlen(label), NULL, 10) : 0;
    }
}
