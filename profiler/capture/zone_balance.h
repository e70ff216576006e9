/* Sees to it that the zones which one process of a capture gives its sinks are balanced, even if the capture is cut
 * short or damaged. Ownership: a zeroed one is empty, and owns its storage. Context: one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"
#include "profiler/event/event.h"

struct lp_fiber_depth {
    uint64_t depth;
    uint32_t thread, fiber; /* the thread that had it last */
};

struct lp_zone_balance {
    LP_VECTOR(struct lp_fiber_depth) fibers;
    struct lp_map place_of_fiber, place_of_thread; /* in `fibers`, plus one; for a thread, of the one that it is on */
};

/* How many zones are open where the thread is. The pointer lasts until the next call on `balance`. */
uint64_t *lp_zone_depth(struct lp_zone_balance *balance, uint32_t thread);

void lp_zone_balance_switch(struct lp_zone_balance *balance, uint32_t thread, uint32_t fiber);

/* Ends the zones that are open, and leaves it empty. pre: the outlet is switched to the process. */
void lp_zone_balance_finish(struct lp_zone_balance *balance, struct lp_outlet *outlet, uint64_t time);
