#include "base/linux/proc.h"

#include <dirent.h>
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

int lp_proc_open(uint32_t pid, const char *name, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

void lp_proc_read_of(uint32_t pid, const char *name, char *text, size_t size) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    lp_proc_read(path, text, size);
}

bool lp_proc_read_state(uint32_t pid, struct lp_proc_state *ret) {
    /* Fields are numbered as in proc(5). The name before them may hold anything, brackets too. */
    enum {
        STATE = 3,
        PARENT = 4,
        FLAGS = 9,
        THREADS = 20,
        START_TIME = 22,
        EXIT_CODE = 52,
        EXITING_FLAG = 0x4,                   /* PF_EXITING */
        KERNEL_THREAD_FLAGS = 0x200000 | 0x10 /* PF_KTHREAD, and PF_IO_WORKER for io_uring's */
    };
    char text[2048];
    lp_proc_read_of(pid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')');
    if (!at || strlen(at) < 3)
        return false;
    *ret = (struct lp_proc_state){.letter = at[2]};
    unsigned long flags = 0;
    for (int field = STATE; (at = strchr(at + 1, ' ')); field++) {
        if (field == PARENT)
            ret->parent_pid = (uint32_t)strtoul(at, NULL, 10);
        else if (field == FLAGS)
            flags = strtoul(at, NULL, 10);
        else if (field == THREADS)
            ret->thread_count = (uint32_t)strtoul(at, NULL, 10);
        else if (field == START_TIME)
            ret->start_ticks = strtoull(at, NULL, 10);
        else if (field == EXIT_CODE)
            ret->wait_status = (int)strtol(at, NULL, 10);
    }
    ret->is_kernels = flags & KERNEL_THREAD_FLAGS;
    ret->is_ending = flags & EXITING_FLAG;
    return true;
}

void lp_proc_status_fields(uint32_t pid, const char *const *names, uint64_t *ret) {
    char text[4096], label[48];
    lp_proc_read_of(pid, "status", text, sizeof text);
    for (; *names; names++) {
        snprintf(label, sizeof label, "\n%s:", *names);
        const char *at = strstr(text, label);
        *ret++ = at ? strtoull(at + strlen(label), NULL, 10) : 0;
    }
}

uint32_t lp_proc_inner_id(uint32_t tid) {
    char text[4096];
    lp_proc_read_of(tid, "status", text, sizeof text);
    char *at = strstr(text, "\nNSpid:");
    for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
        tid = (uint32_t)strtoul(at, &at, 10);
    return tid;
}

lp_proc_ids lp_proc_list(uint32_t pid) {
    char path[32] = "/proc";
    if (pid)
        snprintf(path, sizeof path, "/proc/%u/task", pid);
    lp_proc_ids ids = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (id)
            LP_VECTOR_PUSH(&ids, id);
    }
    if (folder)
        closedir(folder);
    return ids;
}

static bool is_alive(uint32_t tid) {
    struct lp_proc_state state;
    return lp_proc_read_state(tid, &state) && !state.is_ending && state.letter != 'Z' && state.letter != 'X';
}

uint32_t lp_proc_live_thread(uint32_t pid) {
    if (is_alive(pid))
        return pid;
    lp_proc_ids threads = lp_proc_list(pid);
    uint32_t live = 0;
    LP_VECTOR_EACH (tid, &threads)
        live = !live && is_alive(*tid) ? *tid : live;
    LP_VECTOR_DEINIT(&threads);
    return live;
}
