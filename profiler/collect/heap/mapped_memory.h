/* The pool of an image's anonymous mappings. Unlike a heap's blocks, they can be released in part.
 * Ownership: a zeroed one is empty, and owns its storage.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "profiler/collect/memory/range_set.h"
#include "wire/records.h"

struct lp_image;
struct lp_stream;

struct lp_mapped_range {
    uint64_t start, end, serial;
    uint32_t stack;
    bool was_reserved; /* mprotect has made it usable, and can take that back */
};

struct lp_mapped_memory {
    /* The ranges below and above the latest change, each with the nearest last: the next change is usually close by. */
    LP_VECTOR(struct lp_mapped_range) lower, upper;
    lp_range_set reserved; /* anonymous, but with no access */
    uint64_t serial;
};

/* A thread's mremap in progress. */
struct lp_remapping {
    struct lp_mapped_range range;
    bool is_of_pool;
};

/* NULL if none holds `address`. */
const struct lp_mapped_range *lp_mapped_memory_find(const struct lp_mapped_memory *memory, uint64_t address);

/* A forked child can make use of its parent's reservations. */
void lp_mapped_memory_inherit(struct lp_mapped_memory *memory, const struct lp_mapped_memory *parent);

void lp_mapped_memory_deinit(struct lp_mapped_memory *memory);

/* False if the record makes no sense. */
bool lp_mapped_memory_change(struct lp_image *image, struct lp_stream *stream, const struct lp_mapping_record *record);
