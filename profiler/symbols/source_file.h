/* Source files for pages and viewers. Context: any thread. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the file to `ret`. False unless it is source code, has a full path, is an ordinary file of 1 to `size_max`
 * bytes, and is older than `recorded_at` (nanoseconds since 1970): a later one may not be what the program was built
 * from. */
bool lp_read_source_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret);

/* For that, from each platform: all but the test for source code. pre: the path has no symbolic link in it. */
bool lp_read_unchanged_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret);

/* Likewise: the path without symbolic links, or NULL unless it is a full path on this machine. The caller frees it. */
char *lp_resolve_source_path(const char *path);
