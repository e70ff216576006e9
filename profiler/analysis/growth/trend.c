#include "profiler/analysis/growth/trend.h"

#include "base/memory.h"
#include "base/units.h"

struct lp_trend *lp_trend_create(const struct lp_catalog *catalog, uint32_t part, const struct lp_heap_tally *heap,
                                 uint64_t origin) {
    struct lp_trend *trend = LP_NEW(struct lp_trend);
    *trend = (struct lp_trend){catalog, part, heap, origin, LP_MILLISECOND};
    for (size_t place = 0; place < heap->tallies.count; place++)
        LP_VECTOR_PUSH(&trend->levels, {UINT64_MAX});
    return trend;
}

void lp_trend_destroy(struct lp_trend *trend) {
    if (!trend)
        return;
    LP_VECTOR_EACH (level, &trend->levels)
        free(level->floors);
    LP_VECTOR_DEINIT(&trend->levels);
    free(trend);
}

static void end_step(struct lp_trend *trend) {
    for (size_t place = 0; place < trend->levels.count; place++) {
        struct lp_level *level = &trend->levels.items[place];
        uint64_t floor = LP_MIN(level->floor, trend->heap->tallies.items[place].live_bytes);
        if (floor > 0 && !level->floors)
            level->floors = lp_allocate(LP_TREND_STEPS, sizeof *level->floors);
        if (level->floors)
            level->floors[trend->count] = floor;
        level->floor = UINT64_MAX;
    }
    trend->count++;
}

static void double_steps(struct lp_trend *trend) {
    trend->step *= 2;
    trend->count /= 2;
    LP_VECTOR_EACH (level, &trend->levels)
        for (size_t i = 0; level->floors && i < trend->count; i++)
            level->floors[i] = LP_MIN(level->floors[2 * i], level->floors[2 * i + 1]);
}

void lp_trend_advance(struct lp_trend *trend, uint64_t time) {
    uint64_t elapsed = time - LP_MIN(time, trend->origin);
    elapsed -= LP_MIN(elapsed, lp_pauses_of_part(trend->catalog, trend->part, trend->origin, time).time);
    while (elapsed / trend->step > trend->count) {
        end_step(trend);
        if (trend->count == LP_TREND_STEPS)
            double_steps(trend);
    }
    trend->deadline = time + (trend->step - elapsed % trend->step);
}
