/* Adds up who waited for each lock, for how long, and for whom.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* A thread at one place: where it waited, or where it had taken the lock that another waited for. */
struct lp_lock_party {
    uint32_t thread, stack; /* a holder's may be 0 */
    uint64_t waits, time;
};

struct lp_lock_parties {
    LP_VECTOR(struct lp_lock_party) list;
    struct lp_map place; /* by thread and stack, plus one */
};

struct lp_lock_figures {
    uint64_t waits, wait_time, longest_wait;
    uint64_t acquisitions, hold_time; /* with --locks all */
    struct lp_lock_parties waiters, holders;
};

struct lp_lock_profile {
    LP_VECTOR(struct lp_lock_figures) locks;
};

void lp_lock_profile_take(struct lp_lock_profile *profile, const struct lp_event *event);
void lp_lock_profile_deinit(struct lp_lock_profile *profile);
