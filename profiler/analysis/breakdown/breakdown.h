/* The listener that keeps more than a profile does: costs by thread, and perhaps by time, with a timeline.
 * Ownership: borrows the profile and the pool's name. Context: the source's thread. */
#pragma once

#include "profiler/analysis/breakdown/cells.h"
#include "profiler/analysis/breakdown/spans.h"
#include "profiler/analysis/profile.h"

struct lp_breakdown {
    struct lp_sink sink;
    const struct lp_profile *profile;
    const char *pool; /* NULL for the heap */
    bool has_timeline, has_begun;
    struct lp_cells cells;
    struct lp_spans spans;
};

/* Becomes the profile's listener. pre: the source gives the whole catalog before any event. */
void lp_breakdown_init(struct lp_breakdown *breakdown, struct lp_profile *profile, const char *pool, bool has_timeline);
void lp_breakdown_deinit(struct lp_breakdown *breakdown);
