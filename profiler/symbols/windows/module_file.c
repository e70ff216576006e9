#include "profiler/symbols/module_file.h"

#include <string.h>

#include "base/memory.h"
#include "base/windows/system.h"
#include "symbolizer/windows/pe_file.h"

static bool has_build_id(int fd, const struct lp_build_id *wanted) {
    struct lp_pe_file *file;
    uint8_t id[LP_PE_ID_SIZE_MAX];
    lp_error_destroy(lp_pe_file_create(fd, "", &file));
    bool has_it = file && lp_pe_build_id(&file->pe, id) == wanted->size && memcmp(id, wanted->bytes, wanted->size) == 0;
    lp_pe_file_destroy(file);
    return has_it;
}

/* A live process may run from a share. A capture that names one must not make its reader go there. */
int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id,
                        uint64_t file_stamp, uint32_t pid) {
    (void)file_stamp;
    int fd = kind != LP_MODULE_FILE ? -1
             : pid                  ? lp_open_file(path, GENERIC_READ, OPEN_EXISTING, 0, false)
                                    : lp_open_local_file(path);
    if (fd < 0 || has_build_id(fd, build_id))
        return fd;
    close(fd);
    return -1;
}

/* The system's files are replaced by every update. */
bool lp_module_file_will_stay(const struct lp_module *module, const char *path) {
    (void)module;
    (void)path;
    return false;
}

char *lp_module_file_real_path(enum lp_module_kind kind, const char *path) {
    (void)kind;
    return lp_tidy_path(lp_strdup(path));
}

/* No runtime writes one on Windows. */
int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at) {
    (void)pid;
    (void)inner_pid;
    (void)started_at;
    return -1;
}
