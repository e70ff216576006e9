/* Samples a thread's stack each time it has used a period of CPU time.
 * Context: signal-safe. A sampler is started by its own thread, and may be stopped by any. */
#pragma once

#include <signal.h>

#include "agent/guest.h"
#include "wire/arena.h"
#include "wire/linux/perf_timer.h"

/* It changes only while the process has one thread. */
extern LP_INTERNAL int lp_sample_signal;

/* A zeroed one is stopped. */
struct lp_sampler {
    _Atomic(void *) perf_page; /* keeps the event alive without a descriptor */
    _Atomic int posix_timer;   /* its id plus one */
    int perf_fd;               /* closed, but its number marks the event's signals */
    struct lp_timer_request *request;
    _Atomic bool has_asked; /* the collector, for a perf event */
    uint64_t cpu_time;      /* the thread's, at the last sample */
    uint64_t unexplained;   /* time that no sample stands for, and that is not known to be the kernel's */
    uint64_t kernel_time;   /* reported so far */
    uint64_t handler_ticks;
    uint64_t signalled_at, beat; /* the ticks of the last signal, and those before the last reading of the clock */
    uint64_t beats_left;
    bool was_paused; /* at the last sample */
};

/* `is_alone` says that the process has no other thread. */
bool lp_sampler_start(struct lp_sampler *sampler, bool is_alone);

/* No signal is raised after it returns. */
void lp_sampler_stop(struct lp_sampler *sampler);

/* The same, without waiting, for a thread that is dead. */
void lp_sampler_abandon(struct lp_sampler *sampler);

/* Whether the signal came from the calling thread's timer, and not from the program. */
bool lp_is_sample_signal(const siginfo_t *info);

/* Context: the signal handler, with all signals blocked. */
void lp_take_sample(const siginfo_t *info, const ucontext_t *context);
