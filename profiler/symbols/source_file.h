/* Source files for viewers. Context: any thread. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the file to `ret`. False unless it has a full path, is an ordinary file of 1 to `size_max` bytes, and is
 * older than `recorded_at` (nanoseconds since 1970): a later one may not be what the program was built from. */
bool lp_read_source_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret);
