/* Records what the heap hooks see. A hook calls lp_heap_enter(), then the real allocator and the functions here, and
 * then lp_heap_leave(). Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/zones.h"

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
static LP_ALWAYS_INLINE bool lp_heap_chooses(const void *block, size_t size) {
    struct lp_thread *thread = lp_self.thread;
    thread->last_allocation = (uintptr_t)block;
    if (lp_agent_is_paused())
        return false;
    return !lp_agent.settings.heap_interval || (!lp_heap_sampler_passes(&thread->heap_sampler, size) &&
                                                lp_heap_sampler_decide(&thread->heap_sampler, block, size));
}

/* Whether the release of a block is to be recorded: false only if the collector does not hold it to be live. */
static LP_ALWAYS_INLINE bool lp_heap_gives_up(const void *block) {
    if (lp_agent.settings.heap_interval)
        return lp_may_be_sampled(block) && lp_forget_sampled(block);
    return LP_LIKELY(!lp_agent.arena->filters_frees) || lp_filter_has(lp_agent.arena, lp_untagged((uintptr_t)block));
}

/* Called after the real allocator, and before the block is returned: any free of it then has a later time.
 * `frame` is the hook's LP_OWN_FRAME(). */
static LP_ALWAYS_INLINE void lp_heap_record_allocation(const void *block, size_t size, uintptr_t frame,
                                                       enum lp_record_kind kind) {
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    if (LP_UNLIKELY(thread->zones.top))
        lp_fiber_notice_return(thread, frame);
    uint16_t stack = LP_LIKELY(block) ? lp_stack_of_hook(&thread->hook_stacks, &thread->events, frame) : 0;
    struct lp_allocation_record *record = lp_ring_reserve(&thread->events, sizeof *record);
    if (LP_UNLIKELY(!record)) {
        thread->records_heap = false;
        return;
    }
    *record = (struct lp_allocation_record){lp_stamp(lp_now(), kind), lp_untagged((uintptr_t)block),
                                            (uint64_t)size << 16 | stack};
    lp_ring_commit(&thread->events, sizeof *record);
}

/* Called before the real allocator: once the block is released another thread can be given this address, and its
 * allocation would reach the trace ahead of this free. False if the block needs no record. */
static LP_ALWAYS_INLINE bool lp_heap_record_free(const void *block, enum lp_record_kind kind) {
    if (!lp_heap_gives_up(block))
        return false;
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    struct lp_free_record *record = lp_ring_reserve(&thread->events, sizeof *record);
    if (LP_LIKELY(record)) {
        *record = (struct lp_free_record){lp_stamp(lp_now(), kind), lp_untagged((uintptr_t)block)};
        lp_ring_commit(&thread->events, sizeof *record);
    }
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
    return true;
}

/* Sends a struct lp_block_note_record. pre: the thread is in the allocator. */
void lp_heap_note(enum lp_block_note note, uintptr_t address, uint64_t value);

/* The end of a hook that returns a block or NULL, and has recorded no free. It is inlined, so the frame is the
 * hook's. */
static LP_ALWAYS_INLINE void *lp_heap_leave_with(void *block, size_t size) {
    if (LP_LIKELY(block) && lp_heap_chooses(block, size))
        lp_heap_record_allocation(block, size, LP_OWN_FRAME(), LP_RECORD_ALLOCATION);
    lp_heap_leave();
    return block;
}

/* The same for one that resizes, once lp_heap_record_free() has recorded the old block. Resizing to nothing may release
 * the block and return NULL. Any other NULL is a failure that leaves it alone. */
static LP_ALWAYS_INLINE void *lp_heap_leave_resized(const void *old, void *block, size_t size) {
    if (block || size == 0)
        lp_heap_record_allocation(block && lp_heap_chooses(block, size) ? block : NULL, size, LP_OWN_FRAME(),
                                  LP_RECORD_RESIZED);
    else if (lp_agent.settings.heap_interval)
        lp_remember_sampled(old);
    lp_heap_leave();
    return block;
}
