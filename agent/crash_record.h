/* The part of recording a crash that all systems share. Context: signal-safe; the calling thread has `thread`. */
#pragma once

#include "agent/thread.h"

/* Puts the stack and then `crash` into the thread's ring for crashes. `walker` is one of the thread's that is not in
 * use, and `cause` becomes the record's `detail`. */
static inline void lp_record_crash(struct lp_thread *thread, struct lp_walker *walker,
                                   const struct lp_registers *registers, uint32_t cause, struct lp_crash_record crash) {
    /* The walker's own ring knows other stacks than this one. */
    lp_walker_forget(walker);
    bool has_stack = lp_stack_of_interruption(walker, &thread->crashes, registers);
    lp_walker_forget(walker);

    struct lp_crash_record *record =
        has_stack ? lp_ring_begin(&thread->crashes, LP_RECORD_CRASH, sizeof *record, cause) : NULL;
    if (!record)
        return;
    crash.record = record->record;
    *record = crash;
    lp_ring_end(&thread->crashes, &record->record);
}
