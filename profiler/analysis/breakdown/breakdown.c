#include "profiler/analysis/breakdown/breakdown.h"

#include <string.h>

#include "base/units.h"

/* These keep a page small enough to mail, and quick to open. */
enum {
    SLICES_MAX = 2000,
    CELLS_MAX = 400000,
    SPANS_MAX = 200000
};

static void begin(struct lp_breakdown *breakdown) {
    const struct lp_catalog *catalog = breakdown->profile->catalog;
    const struct lp_period *period = &breakdown->profile->selection->period;
    struct lp_cells *cells = &breakdown->cells;
    breakdown->has_begun = true;
    while (breakdown->pool && cells->pool < catalog->pools.count &&
           strcmp(lp_catalog_text(catalog, catalog->pools.items[cells->pool]), breakdown->pool) != 0)
        cells->pool++;
    if (!breakdown->has_timeline)
        return;
    uint64_t end = lp_period_end(period, catalog), length = end - LP_MIN(end, period->from.time);
    cells->origin = period->from.time;
    for (cells->step = 1000; length / cells->step > SLICES_MAX;)
        cells->step *= length / cells->step > 10 * (uint64_t)SLICES_MAX ? 10 : 2;
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_breakdown *breakdown = (struct lp_breakdown *)sink;
    if (!breakdown->has_begun)
        begin(breakdown);
    lp_cells_take(&breakdown->cells, breakdown->profile->catalog, process, events, count);
    if (breakdown->has_timeline)
        lp_spans_take(&breakdown->spans, breakdown->profile->catalog, process, events, count);
}

void lp_breakdown_init(struct lp_breakdown *breakdown, struct lp_profile *profile, const char *pool,
                       bool has_timeline) {
    *breakdown = (struct lp_breakdown){{take}, profile, pool, has_timeline, .spans = {SPANS_MAX}};
    breakdown->cells =
        has_timeline ? (struct lp_cells){0, LP_MILLISECOND, CELLS_MAX, true} : (struct lp_cells){.step = UINT64_MAX};
    profile->listener = &breakdown->sink;
    profile->keeps_holdings = true;
}

void lp_breakdown_deinit(struct lp_breakdown *breakdown) {
    lp_cells_deinit(&breakdown->cells);
    lp_spans_deinit(&breakdown->spans);
}
