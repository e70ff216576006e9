#include "agent/heap.h"

void lp_heap_note(enum lp_block_note note, uintptr_t address, uint64_t value) {
    struct lp_ring *ring = &lp_self.thread->events;
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_block_note_record *record = lp_ring_begin(ring, LP_RECORD_BLOCK_NOTE, sizeof *record, note);
    if (record) {
        record->address = lp_untagged(address);
        record->value = value;
        lp_ring_end(ring, &record->record);
    }
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
}

bool lp_heap_enter_slowly(void) {
    if (lp_self.activity == LP_ACTIVITY_AGENT && lp_self.thread && lp_self.thread->records_heap)
        lp_ring_count_loss(&lp_self.thread->events); /* a signal handler allocates while a record is half written */
    lp_self.has_nested_heap_call |= lp_self.activity == LP_ACTIVITY_ALLOCATOR;
    if (!lp_visit_begin())
        return false;
    bool records_heap = lp_self.thread->records_heap;
    lp_set_activity(records_heap ? LP_ACTIVITY_ALLOCATOR : LP_ACTIVITY_PROGRAM);
    return records_heap;
}
