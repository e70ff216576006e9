/* The perf event that samples a thread, whichever side opens it. */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>

/* Ignored by default, so that exec or a reset of the handlers cannot make it fatal. */
enum {
    LP_SAMPLE_SIGNAL = SIGURG
};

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
