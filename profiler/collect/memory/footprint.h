/* The addresses that each known owner has ever had in one process, and how much resident memory lies outside them.
 *
 * Addresses are only added. So pages that were resident at any moment can be judged later, once the records of that
 * moment have been read, and an allocator's free memory stays with the heap. What is found is a lower bound.
 *
 * Ownership: a zeroed one is empty, and owns its storage. Context: the collector's thread. */
#pragma once

#include "profiler/collect/memory/page_table.h"
#include "wire/records.h"

enum lp_owner {
    LP_OWNER_HEAP,     /* recorded blocks of any pool, and what lies close to them */
    LP_OWNER_MAPPINGS, /* the pool mmap */
    LP_OWNER_STACKS,
    LP_OWNER_MODULES,
    LP_OWNER_FILES, /* and System V's shared memory */
    LP_OWNER_AGENT,
    LP_OWNER_EARLIER, /* whatever was there when the recording of the process began */
    LP_OWNER_COUNT
};

struct lp_footprint {
    lp_range_set of[LP_OWNER_COUNT];
    uint64_t main_stack_top;
    uint64_t peak_rss;
    struct lp_resident_parts most; /* of each part */
};

/* Out of how much anonymous resident memory. */
struct lp_unexplained {
    uint64_t bytes, anonymous;
};

void lp_footprint_add(struct lp_footprint *footprint, enum lp_owner owner, struct lp_address_range range);

/* `interval` is that of a sampled heap, or 0. It also covers any later block of under 1 MiB that starts in the same
 * page, so the usual ones need no call. */
void lp_footprint_add_block(struct lp_footprint *footprint, uint64_t address, uint64_t size, uint64_t interval);

/* A stack of no size is the main one, which grows down from there. */
void lp_footprint_add_stack(struct lp_footprint *footprint, struct lp_address_range stack);

void lp_footprint_note_sizes(struct lp_footprint *footprint, uint64_t peak_rss, struct lp_resident_parts parts);

/* For a forked child. */
void lp_footprint_inherit(struct lp_footprint *footprint, const struct lp_footprint *parent);

/* The addresses of all owners but those that have their bit in `left_out`. The caller releases them. */
lp_range_set lp_footprint_addresses(const struct lp_footprint *footprint, unsigned left_out);

/* Three ways to find what lies outside those addresses. The first two need only the kernel's totals, and take every
 * known address for resident. The second also sees a peak between two measurements. */
struct lp_unexplained lp_unexplained_by_total(const struct lp_footprint *footprint, const lp_range_set *known);
struct lp_unexplained lp_unexplained_by_peak(const struct lp_footprint *footprint, const lp_range_set *known);
struct lp_unexplained lp_unexplained_by_pages(const lp_resident_ranges *pages, uint64_t anonymous,
                                              const lp_range_set *known);

void lp_footprint_deinit(struct lp_footprint *footprint);
