/* The processor's clock, which agents and the collector share. Context: signal-safe. */
#pragma once

#include <stdint.h>

/* The kernel keeps time by this source only if it runs evenly and agrees between cores. */
#define LP_CYCLE_COUNTER_CLOCKSOURCE "tsc"

/* May be read ahead of earlier loads, which one thread alone cannot notice. */
static inline uint64_t lp_cycles(void) {
    return __builtin_ia32_rdtsc();
}

/* Read after all earlier loads, so that what another thread did first has an earlier time. */
static inline uint64_t lp_cycles_ordered(void) {
    __asm__ volatile("lfence" ::: "memory");
    return __builtin_ia32_rdtsc();
}
