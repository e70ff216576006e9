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

static int keep_if_right(int fd, const struct lp_build_id *build_id) {
    if (fd < 0 || has_build_id(fd, build_id))
        return fd;
    close(fd);
    return -1;
}

/* A capture that names a share must not make its reader go there. */
int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id) {
    return kind == LP_MODULE_FILE ? keep_if_right(lp_open_local_file(path), build_id) : -1;
}

/* A live process may run from one. Its files cannot be deleted. */
struct lp_module_file lp_module_file_open_loaded(const struct lp_loaded_module *module) {
    int fd = module->kind == LP_MODULE_FILE ? lp_open_file(module->path, GENERIC_READ, OPEN_EXISTING, 0, false) : -1;
    fd = keep_if_right(fd, &module->build_id);
    return (struct lp_module_file){fd, fd >= 0};
}

/* The system's files are replaced by every update. */
bool lp_module_file_will_stay(const struct lp_module *module, const char *path) {
    (void)module;
    (void)path;
    return false;
}

char *lp_module_file_real_path(const struct lp_loaded_module *module) {
    return lp_tidy_path(lp_strdup(module->path));
}

/* The loader keeps the path as it was given. */
char *lp_module_file_link(const struct lp_loaded_module *module) {
    (void)module;
    return NULL;
}

/* No runtime writes one on Windows. */
int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at) {
    (void)pid;
    (void)inner_pid;
    (void)started_at;
    return -1;
}
