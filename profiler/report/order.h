/* Zones, waits and locks in the order in which reports list them. Ownership: the caller releases each list.
 * Context: one thread. */
#pragma once

#include "profiler/analysis/profile.h"

/* An index, and what it was sorted by. */
struct lp_ranked {
    uint32_t index;
    uint64_t value, tiebreak;
};

typedef LP_VECTOR(struct lp_ranked) lp_order;

/* The zones that were entered, by total time. */
lp_order lp_order_zones(const struct lp_profile *profile);
lp_order lp_order_gpu_zones(const struct lp_profile *profile);

/* The places of blocking calls, by time. */
lp_order lp_order_waits(const struct lp_profile *profile);

/* The locks that were used, by contention. */
lp_order lp_order_locks(const struct lp_profile *profile);

lp_order lp_order_parties(const struct lp_lock_parties *parties);
