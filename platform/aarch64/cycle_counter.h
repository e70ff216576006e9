/* The processor's clock, which agents and the collector share. Context: signal-safe.
 *
 * It may tick only every 40 ns. Two threads' records about one block still differ in time: between them lie a commit,
 * the allocator's work and a cache line's way to another core. */
#pragma once

#include <stdint.h>

/* The kernel keeps time by this source unless the machine has a better one. */
#define LP_CYCLE_COUNTER_CLOCKSOURCE "arch_sys_counter"

/* May be read ahead of earlier loads, which one thread alone cannot notice. */
static inline uint64_t lp_cycles(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* Read after all earlier loads, so that what another thread did first has an earlier time. The counter is no memory, so
 * no acquiring load holds it back: dsb waits for the loads, and isb makes the reading wait for that. */
static inline uint64_t lp_cycles_ordered(void) {
    __asm__ volatile("dsb ishld\n\tisb" ::: "memory");
    return lp_cycles();
}

/* Keeps later loads behind a reading. */
static inline void lp_cycles_settle(void) {
    __asm__ volatile("isb" ::: "memory");
}
