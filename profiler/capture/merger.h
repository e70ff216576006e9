/* Adds one capture's catalog to that of several, and is then the sink that gives its events their new numbers. The
 * code, zones, locks and pools that captures have in common become one.
 * Ownership: a merger borrows the union and the outlet, and owns its tables. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/event/catalog.h"

/* A zeroed one with a fresh catalog is ready. The maps go by a hash of each entry's content. */
struct lp_union {
    struct lp_catalog *catalog;
    struct lp_map modules, frames, stacks, zones, locks;
};

typedef LP_VECTOR(uint32_t) lp_numbers;

struct lp_merger {
    struct lp_sink sink;
    struct lp_union *whole;
    struct lp_outlet *outlet;
    uint32_t processes_before, threads_before;
    lp_numbers strings, modules, frames, stacks, zones, locks, pools;
};

/* Needs lp_merger_deinit() even if it fails. pre: the part is all that its events will refer to, and is resolved. */
struct lp_error *lp_merger_init(struct lp_merger *merger, struct lp_union *whole, const struct lp_catalog *part,
                                const char *name, struct lp_outlet *outlet);

/* Marks the zones that other captures have hooked, and that this one may have run unseen. Returns the first, or 0.
 * pre: all captures have been added. */
uint32_t lp_merger_find_missed_zones(const struct lp_merger *merger, const struct lp_catalog *part, uint32_t name);

void lp_merger_deinit(struct lp_merger *merger);
void lp_union_deinit(struct lp_union *whole);
