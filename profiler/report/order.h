/* Zones, waits and locks in the order in which reports list them. Ownership: the caller releases each list, and frees
 * each string. */
#pragma once

#include "profiler/report/report.h"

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

const char *lp_lock_kind_name(enum lp_lock_kind kind);

struct lp_hook_count {
    size_t hooked, refused;
};

struct lp_hook_count lp_count_hooks(const struct lp_catalog *catalog);
