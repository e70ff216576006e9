/* Reads /proc for a process that has confined itself. Such a process is given nothing but what a scan for leaks needs,
 * and only of a process that is being recorded. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "profiler/collect/linux/control_message.h"
#include "profiler/collect/station.h"

/* Moves past the prefix and the number behind it, if both are there. */
static bool skip_numbered(const char **name, const char *prefix) {
    if (strncmp(*name, prefix, strlen(prefix)) != 0)
        return false;
    size_t digits = strspn(*name + strlen(prefix), "0123456789");
    *name += digits ? strlen(prefix) + digits : 0;
    return digits > 0;
}

static bool is_needed(const char *name) {
    if (!skip_numbered(&name, "task/"))
        return strcmp(name, "task") == 0 || strcmp(name, "timers") == 0;
    if (skip_numbered(&name, "/fdinfo/"))
        return *name == '\0';
    return strcmp(name, "/maps") == 0 || strcmp(name, "/smaps") == 0 || strcmp(name, "/status") == 0 ||
           strcmp(name, "/fdinfo") == 0;
}

/* Takes `fd`. */
static bool list_folder(int fd, struct lp_buffer *out) {
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.') {
            lp_buffer_put_text(out, entry->d_name);
            lp_buffer_put_text(out, "\n");
        }
    }
    return closedir(folder) == 0;
}

static bool read_whole(uint32_t pid, const char *name, struct lp_buffer *out) {
    enum {
        PART_SIZE = 64 * 1024
    };
    int fd = lp_proc_open(pid, name, O_RDONLY);
    struct stat file;
    if (fd < 0)
        return false;
    if (fstat(fd, &file) == 0 && S_ISDIR(file.st_mode))
        return list_folder(fd, out);
    ssize_t size;
    while ((size = read(fd, lp_buffer_reserve(out, PART_SIZE), PART_SIZE)) > 0)
        out->size += (size_t)size;
    close(fd);
    return size == 0;
}

static bool is_recorded(uint32_t pid) {
    static const char ARENA[] = "/memfd:" LP_ARENA_NAME_PREFIX;
    char name[32];
    struct lp_buffer maps = {0};
    snprintf(name, sizeof name, "task/%u/maps", lp_proc_live_thread(pid));
    bool has_arena =
        read_whole(pid, name, &maps) && maps.size > 0 && memmem(maps.bytes, maps.size, ARENA, strlen(ARENA));
    lp_buffer_deinit(&maps);
    return has_arena;
}

bool lp_process_read_file(uint32_t pid, const char *name, struct lp_buffer *out) {
    return is_needed(name) && is_recorded(pid) && read_whole(pid, name, out);
}
