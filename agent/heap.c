#include "agent/heap.h"

#include "agent/leaks/marker.h"

bool lp_heap_enter_slowly(void) {
    if (lp_self.activity == LP_ACTIVITY_AGENT && lp_self.thread && lp_self.thread->records_heap)
        lp_ring_count_loss(&lp_self.thread->events); /* a signal handler allocates while a record is half written */
    if (!lp_visit_begin())
        return false;
    bool records_heap = lp_self.thread->records_heap;
    lp_set_activity(records_heap ? LP_ACTIVITY_ALLOCATOR : LP_ACTIVITY_PROGRAM);
    return records_heap;
}

void lp_heap_record_allocation(const void *block, size_t size, uintptr_t frame, enum lp_record_kind kind) {
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    if (LP_UNLIKELY(lp_agent.settings.scans_leaks) && kind == LP_RECORD_ALLOCATION)
        lp_wipe_old_pointers(block, size);
    uint16_t stack = LP_LIKELY(block) ? lp_stack_of_hook(&thread->hook_stacks, &thread->events, frame) : 0;
    struct lp_allocation_record *record = lp_ring_reserve(&thread->events, sizeof *record);
    if (LP_UNLIKELY(!record)) {
        thread->records_heap = false;
        return;
    }
    *record = (struct lp_allocation_record){lp_stamp(lp_now(), kind), (uintptr_t)block, (uint64_t)size << 16 | stack};
    lp_ring_commit(&thread->events, sizeof *record);
}
