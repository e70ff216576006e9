#include "symbolizer/ranges.h"

#include "base/macros.h"

/* The ranges that have started, with the winner first. One that has ended stays until it comes to the top. */
struct heap {
    LP_VECTOR(struct lp_range) open;
    enum lp_overlap_rule rule;
};

static bool beats(const struct heap *heap, const struct lp_range *a, const struct lp_range *b) {
    return heap->rule == LP_HIGHEST_WINS ? a->value > b->value : a->value < b->value;
}

static void heap_push(struct heap *heap, struct lp_range range) {
    size_t at = heap->open.count;
    LP_VECTOR_PUSH(&heap->open, range);
    struct lp_range *items = heap->open.items;
    for (; at > 0 && beats(heap, &range, &items[(at - 1) / 2]); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = range;
}

static void heap_pop(struct heap *heap) {
    struct lp_range *items = heap->open.items;
    size_t count = --heap->open.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && beats(heap, &items[child + 1], &items[child]);
        if (!beats(heap, &items[child], &items[count]))
            break;
        items[at] = items[child];
    }
    items[at] = items[count];
}

/* Gives the addresses from `at` up to `limit` to the ranges that are open there. */
static void share_out(struct heap *heap, uint64_t at, uint64_t limit, struct lp_ranges *pieces) {
    while (heap->open.count > 0 && at < limit) {
        struct lp_range winner = heap->open.items[0];
        lp_ranges_add(pieces, at, LP_MIN(winner.end, limit), winner.value);
        at = LP_MAX(at, winner.end);
        if (winner.end <= limit)
            heap_pop(heap);
    }
}

static int compare_starts(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_range *)a)->start, ((const struct lp_range *)b)->start);
}

static bool is_sealed(const struct lp_ranges *ranges) {
    for (size_t i = 1; i < ranges->list.count; i++)
        if (ranges->list.items[i].start < ranges->list.items[i - 1].end)
            return false;
    return true;
}

void lp_ranges_add(struct lp_ranges *ranges, uint64_t start, uint64_t end, uint32_t value) {
    if (start < end)
        LP_VECTOR_PUSH(&ranges->list, {start, end, value});
}

void lp_ranges_seal(struct lp_ranges *ranges, enum lp_overlap_rule rule) {
    if (is_sealed(ranges))
        return;
    LP_VECTOR_SORT(&ranges->list, compare_starts);

    struct heap heap = {.rule = rule};
    struct lp_ranges pieces = {0};
    for (size_t i = 0; i < ranges->list.count; i++) {
        const struct lp_range *range = &ranges->list.items[i];
        heap_push(&heap, *range);
        share_out(&heap, range->start, i + 1 < ranges->list.count ? range[1].start : UINT64_MAX, &pieces);
    }
    LP_VECTOR_DEINIT(&heap.open);
    lp_ranges_deinit(ranges);
    *ranges = pieces;
}

const struct lp_range *lp_ranges_last_started(const struct lp_ranges *ranges, uint64_t address) {
    size_t low = 0, high = ranges->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->list.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &ranges->list.items[low - 1] : NULL;
}

const struct lp_range *lp_ranges_find(const struct lp_ranges *ranges, uint64_t address) {
    const struct lp_range *range = lp_ranges_last_started(ranges, address);
    return range && address < range->end ? range : NULL;
}

void lp_ranges_deinit(struct lp_ranges *ranges) {
    LP_VECTOR_DEINIT(&ranges->list);
}
