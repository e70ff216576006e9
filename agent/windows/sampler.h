/* Windows has no signal for a thread's CPU time, so a thread of the agent's own suspends each running thread in turn.
 * It takes no lock and allocates nothing, since the other may hold any. */
#pragma once

#include "agent/windows/native.h"

/* What the sampler knows of a thread. A zeroed one is ready. */
struct lp_sampled_thread {
    _Atomic bool is_spared;
    uint64_t asked_at, busy_until;
    struct lp_cpu_time used, booked;
};

/* Starts the thread unless it runs already, or the settings have no use for it. False if it cannot.
 * Context: own work, outside the loader. */
bool lp_sampler_start(void);

/* Ends the thread, and waits for that. With `only_if_alone`, only if it would keep the process alive.
 * Context: own work. */
void lp_sampler_stop(bool only_if_alone);

/* Context: any thread, even before the loader has seen it. */
bool lp_sampler_is_calling_thread(void);

/* Between these two it has no thread suspended, and looks at none. They nest. Context: any thread. */
void lp_sampler_hold(void);
void lp_sampler_release(void);

/* The kernel's time on the sampler's behalf, which has been booked as limpet's own. */
uint64_t lp_sampler_kernel_time(void);
