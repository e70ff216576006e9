/* One heap's figures by stack, and what each stack held at its peak.
 * Ownership: a zeroed one is empty, and owns its storage. Context: one thread. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "profiler/event/event.h"

struct lp_tally {
    uint64_t allocations, bytes, temporary, live_count, live_bytes;
    uint64_t bytes_at_peak, peak_number; /* good only if that is the number of the latest peak */
    uint32_t stack;
    uint64_t variance, live_variance; /* of the two counts, in a sampled heap */
};

struct lp_heap_tally {
    LP_VECTOR(struct lp_tally) tallies;
    struct lp_map place_of_stack; /* in `tallies`, plus one */
    uint64_t live_bytes, peak_bytes, peak_time, peak_number;
    struct lp_trend *trend; /* for whoever follows it; or NULL */
};

static inline void lp_heap_tally_deinit(struct lp_heap_tally *heap) {
    LP_VECTOR_DEINIT(&heap->tallies);
    lp_map_deinit(&heap->place_of_stack);
}

static inline uint32_t lp_tally_place(struct lp_heap_tally *heap, uint32_t stack) {
    uint64_t place = lp_map_get(&heap->place_of_stack, stack);
    if (!place) {
        LP_VECTOR_PUSH(&heap->tallies, {.stack = stack});
        lp_map_put(&heap->place_of_stack, stack, place = heap->tallies.count);
    }
    return (uint32_t)place - 1;
}

/* A stack that has not changed since the peak still holds what it held then, so the peak is noted only when one is
 * about to change. Copying all of them at each new peak would take quadratic time in a growing heap. */
static inline uint64_t lp_tally_bytes_at_peak(const struct lp_heap_tally *heap, const struct lp_tally *tally) {
    return tally->peak_number == heap->peak_number ? tally->bytes_at_peak : tally->live_bytes;
}

/* The functions that change a tally take what it returns. */
static inline struct lp_tally *lp_tally_to_change(struct lp_heap_tally *heap, uint32_t place) {
    struct lp_tally *tally = &heap->tallies.items[place];
    tally->bytes_at_peak = lp_tally_bytes_at_peak(heap, tally);
    tally->peak_number = heap->peak_number;
    return tally;
}

static inline void lp_tally_block(struct lp_heap_tally *heap, struct lp_tally *tally, const struct lp_event *event) {
    tally->live_count++;
    tally->live_bytes += event->amount;
    heap->live_bytes += event->amount;
}

static inline void lp_tally_note_peak(struct lp_heap_tally *heap, uint64_t time) {
    if (heap->live_bytes > heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_time = time;
        heap->peak_number++;
    }
}

static inline void lp_tally_allocation(struct lp_heap_tally *heap, struct lp_tally *tally,
                                       const struct lp_event *event) {
    tally->allocations++;
    tally->bytes += event->amount;
    lp_tally_block(heap, tally, event);
    lp_tally_note_peak(heap, event->time);
}

static inline void lp_tally_free(struct lp_heap_tally *heap, struct lp_tally *tally, const struct lp_event *event) {
    tally->live_count--;
    tally->live_bytes -= event->amount;
    heap->live_bytes -= event->amount;
}
