/* The processor's clock, which agents and the collector share. Context: signal-safe. */
#pragma once

#include <cpuid.h>
#include <stdatomic.h>
#include <stdbool.h>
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

/* Keeps later loads behind a reading. */
static inline void lp_cycles_settle(void) {
    atomic_thread_fence(memory_order_seq_cst);
}

/* Whether it runs evenly, by the processor's own word. A hypervisor hides that, and keeps it even itself. */
static inline bool lp_cycle_counter_is_steady(void) {
    unsigned unused, features = 0, power = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    __get_cpuid(0x80000007, &unused, &unused, &unused, &power);
    return features >> 31 || power >> 8 & 1;
}
