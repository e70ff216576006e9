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

/* Called after the real allocator, and before the block is returned: any free of it then has a later time.
 * `frame` is the hook's LP_OWN_FRAME(). */
void lp_heap_record_allocation(const void *block, size_t size, uintptr_t frame, enum lp_record_kind kind);

/* Called before the real allocator: once the block is released another thread can be given this address, and its
 * allocation would reach the trace ahead of this free. */
static LP_ALWAYS_INLINE void lp_heap_record_free(const void *block, enum lp_record_kind kind) {
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    struct lp_free_record *record = lp_ring_reserve(&thread->events, sizeof *record);
    if (LP_LIKELY(record)) {
        *record = (struct lp_free_record){lp_stamp(lp_now(), kind), (uintptr_t)block};
        lp_ring_commit(&thread->events, sizeof *record);
    }
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
}

/* The end of a hook that returns a block or NULL. It is inlined, so the frame is the hook's. */
static LP_ALWAYS_INLINE void *lp_heap_leave_with(void *block, size_t size) {
    if (LP_LIKELY(block))
        lp_heap_record_allocation(block, size, LP_OWN_FRAME(), LP_RECORD_ALLOCATION);
    lp_heap_leave();
    return block;
}
