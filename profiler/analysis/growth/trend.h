/* How the live bytes of each stack of one heap have gone, in constant memory: the time is cut into steps, which double
 * in length whenever they run out, and each keeps its floor, the least that was live during it. Pauses take no time.
 * Ownership: borrows the catalog and the heap, and owns the floors. Context: the source's thread. */
#pragma once

#include "profiler/analysis/heap_tally.h"
#include "profiler/event/catalog.h"

enum {
    LP_TREND_STEPS = 64
};

struct lp_level {
    uint64_t floor, changed_at; /* in the step that is going on */
    uint64_t *floors;           /* NULL while all are 0 */
};

struct lp_trend {
    const struct lp_catalog *catalog;
    uint32_t part; /* the capture whose pauses count */
    const struct lp_heap_tally *heap;
    uint64_t origin, step, count;      /* of the steps that are over */
    uint64_t deadline;                 /* no step ends before this */
    LP_VECTOR(struct lp_level) levels; /* beside the heap's tallies */
};

struct lp_trend *lp_trend_create(const struct lp_catalog *catalog, uint32_t part, const struct lp_heap_tally *heap,
                                 uint64_t origin);

/* Accepts NULL. */
void lp_trend_destroy(struct lp_trend *trend);

/* Ends the steps that are over at `time`. */
void lp_trend_advance(struct lp_trend *trend, uint64_t time);

/* Call it before the tally at `place` changes. A level that lasts no time, as within a realloc, is no floor. */
static inline void lp_trend_note(struct lp_trend *trend, uint32_t place, uint64_t time) {
    if (LP_UNLIKELY(time >= trend->deadline))
        lp_trend_advance(trend, time);
    LP_VECTOR_EXTEND(&trend->levels, (size_t)place + 1);
    struct lp_level *level = &trend->levels.items[place];
    if (time > level->changed_at)
        level->floor = LP_MIN(level->floor, trend->heap->tallies.items[place].live_bytes);
    level->changed_at = time;
}
