/* Samples a thread's stack each time it has used a period of CPU time.
 * Context: signal-safe. A sampler is started by its own thread, and may be stopped by any. */
#pragma once

#include <signal.h>

#include "agent/guest.h"

/* Ignored by default, so that exec or a reset of the handlers cannot make it fatal. */
enum {
    LP_SAMPLE_SIGNAL = SIGURG
};

/* A zeroed one is stopped. */
struct lp_sampler {
    _Atomic(void *) perf_page; /* keeps the event alive without a descriptor */
    _Atomic int posix_timer;   /* its id plus one */
    int perf_fd;               /* closed, but its number marks the event's signals */
    uint64_t cpu_time;         /* the thread's, at the last sample */
    uint64_t unexplained;      /* time that no sample stands for, and that is not known to be the kernel's */
    uint64_t kernel_time;      /* reported so far */
    uint64_t handler_ticks;
};

bool lp_sampler_start(struct lp_sampler *sampler);
void lp_sampler_stop(struct lp_sampler *sampler);

/* Whether the signal came from the calling thread's timer, and not from the program. */
bool lp_is_sample_signal(const siginfo_t *info);

/* Context: the signal handler, with all signals blocked. */
void lp_take_sample(const siginfo_t *info, const ucontext_t *context);
