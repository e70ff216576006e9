/* An area is the private memory and the slot that the agent gives a thread. It is never unmapped: a thread allocates
 * and frees until its last instruction, so its area goes to a later thread only once the kernel has marked it dead.
 * Context: signal-safe and lock-free. */
#pragma once

#include <pthread.h>

#include "agent/linux/area_memory.h"
#include "agent/linux/sampler.h"
#include "agent/linux/signal_stack.h"
#include "agent/thread.h"

struct lp_area {
    _Atomic uint32_t claim;
    pthread_mutex_t life;                        /* robust, and held by the thread */
    _Atomic(const struct lp_thread_self *) self; /* of the last thread to have it */
    struct lp_slot *slot;
    bool slot_is_stale; /* private memory stands in for that of an earlier recording */
    uintptr_t home_end; /* of the stack that the stack cache describes */
    struct lp_sampler sampler;

    /* From the creator to the new thread. */
    struct lp_thread_start {
        void *routine, *argument;
        size_t stack_size;
        bool stack_is_programs;
    } start;

    struct lp_thread thread;
};

/* An area with a slot, or NULL. The caller binds it to a thread or releases it. */
struct lp_area *lp_area_claim(void);
void lp_area_release(struct lp_area *area);

/* Makes the area the calling thread's, and starts recording. lp_self.home must be set. */
void lp_area_bind(struct lp_area *area);

/* The calling thread's area, or NULL. */
static inline struct lp_area *lp_own_area(void) {
    return lp_self.thread ? (struct lp_area *)((char *)lp_self.thread - offsetof(struct lp_area, thread)) : NULL;
}

/* pre: the area is the calling thread's, which is on a visit. */
void lp_area_start_sampling(struct lp_area *area, bool is_alone);

/* Books the calling thread's CPU time since `cpu_time` as limpet's own. pre: it is on a visit. */
void lp_area_book_own_time(uint64_t cpu_time);

/* For a thread that is about to be made without an area, since it may never reach a hook. The second takes one such
 * count back, if there is any. */
void lp_count_missed_thread(void);
void lp_uncount_missed_thread(void);

bool lp_area_is_in_use(const struct lp_area *area);

/* Whether every other thread that had one is dead. */
bool lp_area_is_only_one(void);

/* For good, in every thread. */
void lp_areas_stop_sampling(enum lp_notice why);

/* Does to all but one what a fork should have done. */
void lp_areas_wipe(const struct lp_area *spared);

/* In a forked child, the first keeps the area that the one thread had from other threads. The second binds it again,
 * with a new slot; false if there is none. */
void lp_area_keep_after_fork(void);
bool lp_area_rebind_after_fork(void);

/* The rest are for the injector, which holds the other threads. */

/* Starts to record a running thread, wherever it is in the program or the allocator. `stack_start` is 0 for the thread
 * that has the first stack. False if there is no room. */
bool lp_area_take_over(uintptr_t stack_start);

/* Ends the timers, and makes the heap and lock hooks pass their calls on. */
void lp_areas_silence(void);

/* Gives up the slots too. A thread keeps its area, since it may be in a call that a hook has made. */
void lp_areas_let_go(void);
