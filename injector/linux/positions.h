/* Where a held thread stands, and whether it can load a library there.
 * Ownership: a zeroed list is empty; its modules are the target's. Context: the tracing thread. */
#pragma once

#include "injector/linux/hold.h"
#include "injector/linux/target.h"

struct lp_position_frame {
    uint64_t address; /* an interrupted pc, or a return address minus one */
    const struct lp_target_module *module;
};

struct lp_position {
    struct lp_held_thread *thread;
    LP_VECTOR(struct lp_position_frame) frames; /* innermost first */
    LP_VECTOR(uint64_t) contexts;               /* of the signal handlers that it is in */
    struct lp_position *holder;                 /* of the mutex for which it waits, or NULL */
    bool is_deadlocked;
    bool is_finishing_call; /* in the injected code, which has the first context, and is left out of the frames */
};

typedef LP_VECTOR(struct lp_position) lp_positions;

lp_positions lp_positions_of(const struct lp_target *target, struct lp_hold *hold);
void lp_positions_deinit(lp_positions *positions);

bool lp_is_in_loader(const struct lp_position *position);

/* Whether it may keep a lock that dlopen() needs for long, or for ever. */
bool lp_lingers_with_lock(const struct lp_target *target, const struct lp_position *position, bool has_lingered);

/* Whether it holds none of the locks that dlopen() takes, and has left nothing of theirs half done. */
bool lp_is_at_safe_point(const struct lp_target *target, const struct lp_position *position);
