/* The perf event that samples a thread, whichever side opens it. Context: signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>

/* Both are ignored by default, so that exec or a reset of the handlers cannot make them fatal. Terminals send the
 * spare one, so it is only for programs that handle the usual one themselves. */
enum {
    LP_USUAL_SAMPLE_SIGNAL = SIGURG,
    LP_SPARE_SAMPLE_SIGNAL = SIGWINCH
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
