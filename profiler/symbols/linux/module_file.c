#include "profiler/symbols/module_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/files.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "wire/records.h"

/* Takes `path`. */
static int open_regular(char *path, int flags, struct stat *status) {
    int fd = lp_open_regular(path, flags, status);
    free(path);
    return fd;
}

static bool is_the_file(int fd, const struct lp_build_id *build_id, uint64_t stamp) {
    struct stat file;
    if (build_id->size == 0)
        return fstat(fd, &file) == 0 &&
               stamp == lp_file_stamp(file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                                      (uint64_t)file.st_mtim.tv_nsec);
    struct lp_elf_facts facts;
    return lp_elf_read_facts(fd, &facts) && facts.build_id.size == build_id->size &&
           memcmp(facts.build_id.bytes, build_id->bytes, build_id->size) == 0;
}

static int keep_if_right(int fd, const struct lp_build_id *build_id, uint64_t stamp) {
    if (fd < 0 || is_the_file(fd, build_id, stamp))
        return fd;
    close(fd);
    return -1;
}

int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id,
                        uint64_t file_stamp, uint32_t pid) {
    if (kind == LP_MODULE_KERNEL_PAGE)
        return keep_if_right(lp_elf_open_vdso(), build_id, file_stamp);
    struct stat status;
    int fd = -1;
    static const char OWN[] = "/proc/self/"; /* as for a library in a memfd */
    if (pid && strncmp(path, OWN, strlen(OWN)) == 0)
        fd = keep_if_right(open_regular(lp_format("/proc/%u/%s", pid, path + strlen(OWN)), 0, &status), build_id,
                           file_stamp);
    else if (pid)
        fd = keep_if_right(open_regular(lp_format("/proc/%u/root/%s", pid, path), 0, &status), build_id, file_stamp);
    if (fd < 0)
        fd = keep_if_right(open_regular(lp_strdup(path), 0, &status), build_id, file_stamp);
    if (fd < 0 && pid)
        fd = keep_if_right(open_regular(lp_format("/proc/%u/exe", pid), 0, &status), build_id, file_stamp);
    return fd;
}

bool lp_module_file_will_stay(const struct lp_module *module, const char *path) {
    static const char *const folders[] = {"/usr/lib*", "/usr/bin/*", "/lib/*", "/lib64/*", "/bin/*", NULL};
    if (module->kind != LP_MODULE_FILE || module->build_id.size == 0 || !lp_glob_matches_any(folders, path))
        return false;
    int fd = lp_module_file_open(module->kind, path, &module->build_id, 0, 0);
    return fd >= 0 && close(fd) == 0;
}

char *lp_module_file_real_path(enum lp_module_kind kind, const char *path) {
    if (kind == LP_MODULE_KERNEL_PAGE)
        return lp_strdup("[vdso]");
    char *real_path = strncmp(path, "/proc/", 6) == 0 ? NULL : realpath(path, NULL);
    return real_path ? real_path : lp_strdup(path);
}

int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at) {
    /* File times come from a clock that lags by up to a tick. */
    const uint64_t slack = (uint64_t)20 * LP_MILLISECOND;
    struct stat status;
    int fd = open_regular(lp_format("/proc/%u/root/tmp/perf-%u.map", pid, inner_pid), O_NOFOLLOW, &status);
    if (fd < 0 && pid == inner_pid)
        fd = open_regular(lp_format("/tmp/perf-%u.map", pid), O_NOFOLLOW, &status);
    /* Anyone can write to /tmp. Only root may have recorded a process that runs as someone else. */
    if (fd < 0 || ((status.st_uid == geteuid() || geteuid() == 0) && lp_modified_at(&status) + slack >= started_at))
        return fd;
    close(fd);
    return -1;
}
