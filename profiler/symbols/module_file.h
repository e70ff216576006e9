/* Finds the file behind a module. Ownership: the caller closes the descriptor. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

/* A descriptor of the file at `path` if it has this build id or, where that is empty, this stamp (wire/records.h); or
 * -1. If `pid` is not 0, it looks also where that process would, which differs after chroot and once the file has
 * been replaced. */
int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id,
                        uint64_t file_stamp, uint32_t pid);

/* Whether it is a file of the system's that can be found again later. */
bool lp_module_file_will_stay(const struct lp_module *module, const char *path);

/* The path without symbolic links, since debug files lie beside the real file. The caller frees it. */
char *lp_module_file_real_path(enum lp_module_kind kind, const char *path);

/* A descriptor of the names that a runtime wrote for its generated code, or -1. A file that is older than
 * `started_at` (nanoseconds since 1970) is some earlier process's, and is ignored. */
int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at);
