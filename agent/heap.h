/* Records what the heap hooks see. A hook calls lp_heap_enter(), then the real allocator and the functions here, and
 * then lp_heap_leave(). Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/thread.h"

bool lp_heap_enter_slowly(void);

/* False if this call is not to be recorded: then there is nothing to leave. */
static LP_ALWAYS_INLINE bool lp_heap_enter(void) {
    if (LP_UNLIKELY(lp_self.activity != LP_ACTIVITY_PROGRAM || !lp_self.thread->records_heap))
        return lp_heap_enter_slowly();
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
    return true;
}

static LP_ALWAYS_INLINE void lp_heap_leave(void) {
    lp_set_activity(LP_ACTIVITY_PROGRAM);
}

/* Whether a new block is to be recorded. */
static LP_ALWAYS_INLINE bool lp_heap_chooses(const void *block) {
    lp_self.thread->last_allocation = (uintptr_t)block;
    return !lp_agent_is_paused();
}

/* False only if the collector does not hold this block to be live. */
static LP_ALWAYS_INLINE bool lp_heap_may_know(const void *block) {
    const struct lp_arena *arena = lp_agent.arena;
    if (LP_LIKELY(!arena->filters_frees))
        return true;
    uint64_t bit = lp_filter_bit((uintptr_t)block);
    return LP_LOAD_RELAXED(&arena->recorded[bit / 64]) >> bit % 64 & 1;
}

/* Called after the real allocator, and before the block is returned: any free of it then has a later time.
 * `frame` is the hook's LP_OWN_FRAME(). */
void lp_heap_record_allocation(const void *block, size_t size, uintptr_t frame, enum lp_record_kind kind);

/* Called before the real allocator: once the block is released another thread can be given this address, and its
 * allocation would reach the trace ahead of this free. False if the block needs no record. */
static LP_ALWAYS_INLINE bool lp_heap_record_free(const void *block, enum lp_record_kind kind) {
    if (!lp_heap_may_know(block))
        return false;
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    struct lp_free_record *record = lp_ring_reserve(&thread->events, sizeof *record);
    if (LP_LIKELY(record)) {
        *record = (struct lp_free_record){lp_stamp(lp_now(), kind), (uintptr_t)block};
        lp_ring_commit(&thread->events, sizeof *record);
    }
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
    return true;
}

/* The end of a hook that returns a block or NULL. It is inlined, so the frame is the hook's. */
static LP_ALWAYS_INLINE void *lp_heap_leave_with(void *block, size_t size) {
    if (LP_LIKELY(block) && lp_heap_chooses(block))
        lp_heap_record_allocation(block, size, LP_OWN_FRAME(), LP_RECORD_ALLOCATION);
    lp_heap_leave();
    return block;
}
