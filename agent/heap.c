#include "agent/heap.h"

bool lp_heap_enter_slowly(void) {
    if (lp_self.activity == LP_ACTIVITY_AGENT && lp_self.thread && lp_self.thread->records_heap)
        lp_ring_count_loss(&lp_self.thread->events); /* a signal handler allocates while a record is half written */
    if (!lp_visit_begin())
        return false;
    bool records_heap = lp_self.thread->records_heap;
    lp_set_activity(records_heap ? LP_ACTIVITY_ALLOCATOR : LP_ACTIVITY_PROGRAM);
    return records_heap;
}
