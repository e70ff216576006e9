/* Holds the other threads still, at places where the records agree with the heap. Context: one thread, once, on a
 * visit. */
#pragma once

#include <signal.h>

#include "agent/thread.h"
#include "wire/leaks.h"

enum {
    LP_PARKING_SIGNAL = __SIGRTMIN + 1
};

/* The calling thread's stack, if all of it below the stack pointer is dead. */
static inline struct lp_range lp_plain_home(void) {
    return lp_self.shares_home ? (struct lp_range){0} : lp_self.home;
}

struct lp_parked_thread {
    uint32_t tid;
    _Atomic bool is_parked;
    bool is_excused;            /* it has ended, or it sleeps and takes no signal: then all its stack counts */
    bool has_ended;             /* but is still listed, as the first thread is after pthread_exit() */
    const ucontext_t *context;  /* of one that a signal has parked */
    uintptr_t sp;               /* nothing below this is in use */
    struct lp_range home;       /* its lp_plain_home() */
    uintptr_t signal_stack_top; /* of the agent's, or 0 */
    struct lp_range registers;  /* where they are saved */
    struct lp_range vectors;
};

struct lp_parking {
    struct lp_parked_thread *threads;
    size_t capacity;
    _Atomic size_t count;
};

/* `parking` and its threads must stay mapped for good, since a signal may come late. */
enum lp_scan_result lp_park_others(struct lp_parking *parking);
void lp_release_others(void);

/* For any thread. */
void lp_await_release(void);
