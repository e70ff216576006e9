#include "profiler/collect/memory/footprint.h"

#include "profiler/event/live_blocks.h"
#include "wire/heap_sampling.h"

enum {
    RANGES_MAX = 8192, /* a program that maps at random addresses would add more without end */
    HUGE_PAGE_SIZE = 2 << 20,
    BLOCK_OVERHEAD = 32,
    SAMPLE_GAPS_COVERED = 4
};

static uint64_t excess(uint64_t amount, uint64_t allowance) {
    return amount - LP_MIN(amount, allowance);
}

void lp_footprint_add(struct lp_footprint *footprint, enum lp_owner owner, struct lp_address_range range) {
    lp_range_set_add(&footprint->of[owner], range);
    if (footprint->of[owner].count > RANGES_MAX)
        lp_range_set_coarsen(&footprint->of[owner], RANGES_MAX / 2);
}

void lp_footprint_add_block(struct lp_footprint *footprint, uint64_t address, uint64_t size, uint64_t interval) {
    /* The blocks that a sample stands for lie somewhere near it. */
    uint64_t reach =
        interval ? SAMPLE_GAPS_COVERED * lp_heap_weight(interval, size) * (LP_MIN(size, interval) + BLOCK_OVERHEAD) : 0;
    uint64_t start = excess(address, reach);
    uint64_t end = (address | LP_HEAP_PAGE_MASK) + LP_MAX(size, LP_CELL_SIZE_LARGE) + reach;
    /* One byte can make a whole huge page resident. */
    lp_footprint_add(footprint, LP_OWNER_HEAP,
                     (struct lp_address_range){start - start % HUGE_PAGE_SIZE, (end | (HUGE_PAGE_SIZE - 1)) + 1});
}

void lp_footprint_add_stack(struct lp_footprint *footprint, struct lp_address_range stack) {
    if (stack.start == stack.end)
        footprint->main_stack_top = stack.end;
    else
        lp_footprint_add(footprint, LP_OWNER_STACKS, stack);
}

void lp_footprint_note_sizes(struct lp_footprint *footprint, uint64_t peak_rss, struct lp_resident_parts parts) {
    struct lp_resident_parts *most = &footprint->most;
    footprint->peak_rss = LP_MAX(footprint->peak_rss, peak_rss);
    most->anonymous = LP_MAX(most->anonymous, parts.anonymous);
    most->file = LP_MAX(most->file, parts.file);
    most->shared = LP_MAX(most->shared, parts.shared);
    most->locked = LP_MAX(most->locked, parts.locked);
    most->main_stack = LP_MAX(most->main_stack, parts.main_stack);
    uint64_t top = footprint->main_stack_top;
    lp_footprint_add(footprint, LP_OWNER_STACKS, (struct lp_address_range){excess(top, most->main_stack), top});
}

void lp_footprint_inherit(struct lp_footprint *footprint, const struct lp_footprint *parent) {
    for (enum lp_owner owner = 0; owner < LP_OWNER_COUNT; owner++)
        lp_range_set_add_all(&footprint->of[owner], &parent->of[owner]);
    footprint->main_stack_top = parent->main_stack_top;
}

lp_range_set lp_footprint_addresses(const struct lp_footprint *footprint, unsigned left_out) {
    lp_range_set all = {0};
    for (enum lp_owner owner = 0; owner < LP_OWNER_COUNT; owner++)
        if (!(left_out & 1U << owner))
            lp_range_set_add_all(&all, &footprint->of[owner]);
    return all;
}

struct lp_unexplained lp_unexplained_by_total(const struct lp_footprint *footprint, const lp_range_set *known) {
    uint64_t anonymous = footprint->most.anonymous;
    return (struct lp_unexplained){excess(anonymous, lp_range_set_size(known)), anonymous};
}

struct lp_unexplained lp_unexplained_by_peak(const struct lp_footprint *footprint, const lp_range_set *known) {
    if (footprint->of[LP_OWNER_EARLIER].count > 0) /* the peak may be older than the recording */
        return (struct lp_unexplained){0};
    uint64_t anonymous = excess(footprint->peak_rss, footprint->most.file + footprint->most.shared);
    return (struct lp_unexplained){excess(anonymous, lp_range_set_size(known)), anonymous};
}

struct lp_unexplained lp_unexplained_by_pages(const lp_resident_ranges *pages, uint64_t anonymous,
                                              const lp_range_set *known) {
    uint64_t bytes = 0;
    LP_VECTOR_EACH (each, pages)
        bytes += excess(each->bytes, lp_range_set_overlap(known, each->range));
    /* The page table also lists pages that were only read, which take no memory. */
    return (struct lp_unexplained){LP_MIN(bytes, anonymous), anonymous};
}

void lp_footprint_deinit(struct lp_footprint *footprint) {
    for (enum lp_owner owner = 0; owner < LP_OWNER_COUNT; owner++)
        LP_VECTOR_DEINIT(&footprint->of[owner]);
}
