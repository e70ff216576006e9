/* How long a thread had been asleep when it was stopped. A call does not tell, but the scheduler notes when each thread
 * last ran. Its clock leaves out interrupts and stolen time, so the result can be too small.
 * Ownership: a zeroed list is empty, and is released with LP_VECTOR_DEINIT. Context: the tracing thread. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct lp_sleep_start {
    uint64_t time; /* on the scheduler's clock of that CPU; 0 if it is not known */
    uint64_t switches;
    unsigned cpu;
};

/* pre: the thread has been seen asleep, and has not been interrupted yet. */
struct lp_sleep_start lp_sleep_start_of(uint32_t tid);

/* The schedulers' clocks that have been read, each with the time of lp_os_now() at which it was. */
struct lp_cpu_clock {
    unsigned cpu;
    uint64_t time, read_at;
};

typedef LP_VECTOR(struct lp_cpu_clock) lp_cpu_clocks;

/* In nanoseconds, up to a recent time of lp_os_now(). 0 if it is not known. pre: the thread has stopped once since. */
uint64_t lp_time_asleep(lp_cpu_clocks *clocks, uint32_t tid, struct lp_sleep_start start, uint64_t until);
