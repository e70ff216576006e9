#include "agent/thread.h"

void lp_thread_use_slot(struct lp_thread *thread, struct lp_slot *slot, enum lp_when_full crashes) {
    uint8_t *memory = (uint8_t *)slot;
    lp_ring_init(&thread->events, &slot->events, memory + LP_EVENT_RING_OFFSET, LP_EVENT_CHUNKS, LP_FULL_WAIT);
    lp_ring_init(&thread->nested, &slot->nested, memory + LP_NESTED_RING_OFFSET, LP_NESTED_CHUNKS, LP_FULL_WAIT);
    lp_ring_init(&thread->samples, &slot->samples, memory + LP_SAMPLE_RING_OFFSET, LP_SAMPLE_CHUNKS, LP_FULL_DROP);
    lp_ring_init(&thread->crashes, &slot->crashes, memory + LP_CRASH_RING_OFFSET, LP_CRASH_CHUNKS, crashes);
}

void lp_thread_forget_stacks(struct lp_thread *thread) {
    lp_stack_cache_clear(&thread->hook_stacks.cache);
    lp_walker_forget(&thread->hook_stacks.walker);
    lp_walker_forget(&thread->sample_walker);
    lp_sources_forget(&thread->sources);
}

void lp_thread_reset(struct lp_thread *thread, struct lp_range home) {
    thread->records_heap = lp_agent.settings.records_heap;
    thread->heap_sampler = (struct lp_heap_sampler){0}; /* an earlier recording may have had another interval */
    thread->locks.choice = lp_agent.settings.locks;
    thread->locks.held_count = 0;
    thread->locks.has_open_wait = false;
    thread->zones.stack = home;
    thread->zones.top = 0;
    thread->allocator = (struct lp_allocator_calls){0};
}

void lp_thread_leave_hook(void) {
    if (lp_self.activity != LP_ACTIVITY_AGENT && lp_self.activity != LP_ACTIVITY_ALLOCATOR)
        return;
    if (lp_self.thread) { /* either may be half changed */
        lp_stack_cache_clear(&lp_self.thread->hook_stacks.cache);
        lp_walker_forget(&lp_self.thread->hook_stacks.walker);
    }
    lp_self.saves_vectors = 0;
    lp_self.is_nested = lp_self.is_in_patched_allocator = false;
    lp_set_activity(LP_ACTIVITY_PROGRAM);
}

struct lp_ring *lp_visit_begin_anywhere(uint8_t *ret) {
    lp_agent_catch_up();
    if (lp_agent.phase != LP_PHASE_RECORDING) /* an acquire: a new thread goes on to read the settings */
        return NULL;
    if (lp_self.activity == LP_ACTIVITY_UNKNOWN)
        lp_thread_adopt();
    *ret = lp_self.activity;
    /* The ring is blank while a forked child is being set up. */
    if (!lp_may_visit_from(*ret) || !lp_self.thread->events.state)
        return NULL;
    lp_set_activity(LP_ACTIVITY_AGENT);
    return &lp_self.thread->events;
}

struct lp_ring *lp_visit_begin(void) {
    uint8_t activity;
    struct lp_ring *ring = lp_visit_begin_anywhere(&activity);
    if (!ring || activity == LP_ACTIVITY_PROGRAM)
        return ring;
    lp_set_activity(activity);
    return NULL;
}

void lp_visit_put(enum lp_record_kind kind, uint32_t detail, const void *bytes, size_t size) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    lp_ring_put(ring, kind, detail, bytes, size);
    lp_visit_end();
}
