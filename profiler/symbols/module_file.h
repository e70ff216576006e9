/* Finds the file behind a module. Ownership: the caller closes the descriptor. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

/* A descriptor of the file at `path` if it has this build id; or -1. */
int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id);

/* A module as a running process has announced it. */
struct lp_loaded_module {
    enum lp_module_kind kind;
    const char *path;
    struct lp_build_id build_id;
    uint64_t file_stamp; /* for want of a build id; see wire/records.h */
    uint32_t pid;
    uint64_t start;
    const char *started_as[2]; /* for the program: paths that it may have been started by, or NULL */
};

struct lp_module_file {
    int fd;           /* or -1 */
    bool is_verified; /* by its build id or its stamp, which therefore identify it */
};

/* It looks also where the process would, which differs after chroot. If the file has been deleted or replaced, it gets
 * that from the process, or at least what is in its memory. */
struct lp_module_file lp_module_file_open_loaded(const struct lp_loaded_module *module);

/* Whether it is a file of the system's that can be found again later. */
bool lp_module_file_will_stay(const struct lp_module *module, const char *path);

/* The path without symbolic links. The caller frees it. */
char *lp_module_file_real_path(const struct lp_loaded_module *module);

/* The symbolic link by which the program was started, if that has another name; or NULL. The caller frees it. */
char *lp_module_file_link(const struct lp_loaded_module *module);

/* A descriptor of the names that a runtime wrote for its generated code, or -1. A file that is older than
 * `started_at` (nanoseconds since 1970) is some earlier process's, and is ignored. */
int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at);
