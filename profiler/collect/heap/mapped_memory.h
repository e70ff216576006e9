/* The pool of an image's anonymous mappings. Unlike a heap's blocks, they can be released in part.
 * Ownership: a zeroed one is empty, and its image releases the ranges.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "wire/records.h"

struct lp_image;
struct lp_stream;

struct lp_mapped_range {
    uint64_t start, end, serial;
    uint32_t stack;
};

struct lp_mapped_memory {
    LP_VECTOR(struct lp_mapped_range) ranges; /* highest first, as the kernel hands them out */
    uint64_t serial;
};

/* A thread's mremap in progress. */
struct lp_remapping {
    struct lp_mapped_range range;
    bool is_of_pool;
};

/* NULL if none holds `address`. */
const struct lp_mapped_range *lp_mapped_memory_find(const struct lp_mapped_memory *memory, uint64_t address);

/* False if the record makes no sense. */
bool lp_mapped_memory_change(struct lp_image *image, struct lp_stream *stream, const struct lp_mapping_record *record);
