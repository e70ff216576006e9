/* The second tier of the unwinder: walks a stack by compact rules.
 * Context: signal-safe; a walker belongs to one ring's writer. It reads only memory that is known to be the thread's
 * stack, or that the system says is readable. */
#pragma once

#include "agent/ring.h"
#include "agent/unwind/rule.h"

struct lp_frame {
    uintptr_t pc, sp;
    lp_rule rule;
};

struct lp_frames {
    size_t count;
    struct lp_frame items[LP_STACK_DEPTH_MAX + 1]; /* innermost first; one more for LP_PC_TRUNCATED */
};

/* A word of the stack that decided the walk's course. */
struct lp_check {
    uint64_t value;
    uint32_t offset; /* from the frame record at which the walk began */
} __attribute__((packed));

/* While all of these hold, another walk from the same place would find the same frames. */
struct lp_checks {
    size_t count;
    bool are_complete;
    struct lp_check items[LP_STACK_DEPTH_MAX + LP_STACK_DEPTH_MAX];
};

/* A zeroed one is ready. */
struct lp_walker {
    uint32_t code_epoch;
    unsigned latest;
    struct lp_frames walks[2]; /* the latest and the one before, which saves looking up the rules that they share */
};

struct lp_walk_start {
    uintptr_t pc, sp, fp;
    struct lp_range home; /* the thread's own stack, or empty if that is unknown */
    struct lp_ring *ring;
    uintptr_t link; /* that register, if there is one and `pc` was interrupted */

    /* For a walk from a hook. NULL and 0 when `pc` was interrupted. */
    struct lp_checks *checks;
    uintptr_t frame_record;
};

/* Makes a new latest walk. False if the stack needs the collector's unwinder; the walker is then unchanged. */
bool lp_walk(struct lp_walker *walker, const struct lp_walk_start *start);

static inline const struct lp_frames *lp_walker_latest(const struct lp_walker *walker) {
    return &walker->walks[walker->latest];
}

/* How many outer frames the latest walk shares with the one before. */
size_t lp_walker_shared(const struct lp_walker *walker);

/* The next walk will share nothing with the latest. */
void lp_walker_forget(struct lp_walker *walker);
