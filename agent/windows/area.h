/* An area is the private memory and the slot that the agent gives a thread. It is never freed, and goes to a later
 * thread only once its own has ended. Context: any thread; takes no lock. */
#pragma once

#include "agent/thread.h"
#include "agent/windows/sampler.h"
#include "machine.h"

struct lp_area {
    _Atomic bool is_bound;
    _Atomic bool is_leaving; /* its thread has begun to exit */
    HANDLE handle;           /* which keeps the thread's id from being given out again */
    const struct lp_teb *teb;
    size_t stack_taken; /* by the wrappers of hooked calls */
    struct lp_sampled_thread sampled;
    struct lp_thread thread;
};

/* The calling thread's area, or NULL. */
static inline struct lp_area *lp_own_area(void) {
    return lp_self.thread ? (struct lp_area *)((char *)lp_self.thread - offsetof(struct lp_area, thread)) : NULL;
}

/* Starts to record the calling thread, or one that is held. False if there is no room. */
bool lp_area_take_over(HANDLE thread);

/* The same for the thread that starts the recording. That of an attach is limpet's, and is not listed as a thread. */
bool lp_area_take_for_errand(void);

/* All that there are, in no order; NULL after the last. */
struct lp_area *lp_area_at(size_t index);

/* One whose thread runs and is not leaving, or NULL. */
const struct lp_area *lp_area_of_any_thread(void);

/* Makes the heap and lock hooks pass their calls on. */
void lp_areas_silence(void);

/* Whether any thread may be about to use the shared memory. pre: they are held, and none is in the agent's code. */
bool lp_areas_are_busy(void);

/* Gives up the slots. A thread keeps its area, since it may be in a call that a hook has made. */
void lp_areas_let_go(void);

/* Between these two, a thread may call any function of the system, and no hook records what that does. */
struct lp_own_work {
    uint8_t activity;
    DWORD last_error;
};

struct lp_own_work lp_own_work_begin(void);
void lp_own_work_end(struct lp_own_work work);
