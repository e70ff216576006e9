/* Gets a stack to the collector by the cheapest of the three tiers: an id from the cache, a walk, or a snapshot of the
 * registers and the stack's memory. Context: signal-safe; each object belongs to one ring's writer. */
#pragma once

#include "agent/agent.h"
#include "agent/unwind/stack_cache.h"

/* What a thread needs to name the stacks of its hooks. A zeroed one is ready. */
struct lp_hook_stacks {
    struct lp_walker walker;
    struct lp_checks checks;
    struct lp_stack_cache cache; /* last, so that its entries can be unmapped */
};

uint16_t lp_stack_define(struct lp_hook_stacks *stacks, struct lp_ring *ring, uintptr_t frame,
                         const struct lp_stack_miss *miss);

/* An id, in `ring`, for the stack of whoever called the hook with this frame record. */
static LP_ALWAYS_INLINE uint16_t lp_stack_of_hook(struct lp_hook_stacks *stacks, struct lp_ring *ring,
                                                  uintptr_t frame) {
    uint32_t epoch = LP_LOAD_RELAXED(&lp_agent.code_epoch);
    if (LP_UNLIKELY(stacks->cache.code_epoch != epoch)) {
        lp_stack_cache_clear(&stacks->cache);
        stacks->cache.code_epoch = epoch;
    }
    struct lp_stack_miss miss;
    uint16_t id = lp_stack_cache_find(&stacks->cache, frame, &miss);
    return LP_LIKELY(id) ? id : lp_stack_define(stacks, ring, frame, &miss);
}

/* Makes the interrupted stack LP_STACK_ID_LATEST in `ring`. False if the ring had no room. */
bool lp_stack_of_interruption(struct lp_walker *walker, struct lp_ring *ring, const struct lp_registers *registers);
