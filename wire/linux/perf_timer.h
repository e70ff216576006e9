/* The perf event that samples a thread, whichever side opens it. Context: signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The sampler takes the first of these that the program does not use. Both are fatal by default, so nothing sends them
 * to a program that does not expect them. One that is ignored by default can come at any time, and the agent's handler
 * would make it end a sleep. Debuggers pass both on in silence. */
static const int LP_SAMPLE_SIGNALS[] = {SIGVTALRM, SIGPROF};

/* For a program that may reset its actions behind the hooks. */
enum {
    LP_HARMLESS_SAMPLE_SIGNAL = SIGURG
};

static inline bool lp_may_be_sample_signal(int number) {
    return number == LP_SAMPLE_SIGNALS[0] || number == LP_SAMPLE_SIGNALS[1] || number == LP_HARMLESS_SAMPLE_SIGNAL;
}

/* It keeps to the period exactly, and never fires in the kernel, so it interrupts no system call. */
static inline struct perf_event_attr lp_perf_timer(uint64_t period) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}
