#include "profiler/collect/memory/range_set.h"

#include <string.h>

#include "base/macros.h"

/* The index of the first range that ends after `address`. */
static size_t first_after(const lp_range_set *set, uint64_t address) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` ranges in the place of those from `first` up to `end`. */
static void replace(lp_range_set *set, size_t first, size_t end, const struct lp_address_range *ranges, size_t count) {
    size_t following = set->count - end;
    LP_VECTOR_RESERVE(set, set->count + 1); /* no change adds more */
    if (first + count != end)
        memmove(&set->items[first + count], &set->items[end], following * sizeof *ranges);
    memcpy(&set->items[first], ranges, count * sizeof *ranges);
    set->count = first + count + following;
}

void lp_range_set_add(lp_range_set *set, struct lp_address_range range) {
    if (range.start >= range.end)
        return;
    size_t first = range.start ? first_after(set, range.start - 1) : 0, end = first;
    for (; end < set->count && set->items[end].start <= range.end; end++) {
        range.start = LP_MIN(range.start, set->items[end].start);
        range.end = LP_MAX(range.end, set->items[end].end);
    }
    replace(set, first, end, &range, 1);
}

void lp_range_set_remove(lp_range_set *set, struct lp_address_range range) {
    size_t first = first_after(set, range.start), end = first;
    while (end < set->count && set->items[end].start < range.end)
        end++;
    if (range.start >= range.end || first == end)
        return;
    struct lp_address_range kept[2];
    size_t count = 0;
    if (set->items[first].start < range.start)
        kept[count++] = (struct lp_address_range){set->items[first].start, range.start};
    if (set->items[end - 1].end > range.end)
        kept[count++] = (struct lp_address_range){range.end, set->items[end - 1].end};
    replace(set, first, end, kept, count);
}

void lp_range_set_add_all(lp_range_set *set, const lp_range_set *more) {
    lp_range_set merged = {0};
    for (size_t i = 0, k = 0; i < set->count || k < more->count;) {
        bool takes_own = k == more->count || (i < set->count && set->items[i].start < more->items[k].start);
        lp_range_set_add(&merged, takes_own ? set->items[i++] : more->items[k++]);
    }
    LP_VECTOR_DEINIT(set);
    *set = merged;
}

struct lp_address_range lp_range_set_first_in(const lp_range_set *set, struct lp_address_range range) {
    size_t at = first_after(set, range.start);
    if (at == set->count || set->items[at].start >= range.end || range.start >= range.end)
        return (struct lp_address_range){range.end, range.end};
    return (struct lp_address_range){LP_MAX(range.start, set->items[at].start), LP_MIN(range.end, set->items[at].end)};
}

uint64_t lp_range_set_overlap(const lp_range_set *set, struct lp_address_range range) {
    uint64_t bytes = 0;
    while (range.start < range.end) {
        struct lp_address_range part = lp_range_set_first_in(set, range);
        bytes += part.end - part.start;
        range.start = part.end;
    }
    return bytes;
}

uint64_t lp_range_set_size(const lp_range_set *set) {
    uint64_t bytes = 0;
    LP_VECTOR_EACH (range, set)
        bytes += range->end - range->start;
    return bytes;
}

void lp_range_set_coarsen(lp_range_set *set, size_t count) {
    for (uint64_t widest_gap = 1; set->count > count; widest_gap = widest_gap * 2 + 1) {
        size_t last = 0;
        for (size_t i = 1; i < set->count; i++) {
            if (set->items[i].start - set->items[last].end <= widest_gap)
                set->items[last].end = set->items[i].end;
            else
                set->items[++last] = set->items[i];
        }
        set->count = last + 1;
    }
}
