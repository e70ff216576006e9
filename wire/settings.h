/* What the collector tells each agent to record. */
#pragma once

#include <stdint.h>

enum lp_timer_choice {
    LP_TIMER_AUTO,
    LP_TIMER_PERF,
    LP_TIMER_POSIX
};

enum lp_clock_choice {
    LP_CLOCK_AUTO,
    LP_CLOCK_BY_CYCLES,
    LP_CLOCK_BY_SYSTEM
};

enum lp_lock_choice {
    LP_LOCKS_OFF,
    LP_LOCKS_CONTENDED,
    LP_LOCKS_ALL
};

/* Why an agent starts a collector for itself: the first word after `limpet collect`. */
#define LP_FOR_PRELOAD "preload"
#define LP_FOR_DROP_IN "drop-in"

struct lp_settings {
    uint64_t sample_period; /* nanoseconds of a thread's CPU time; 0 for no sampling */
    uint64_t heap_interval; /* in bytes (wire/heap_sampling.h); 0 for every allocation */
    uint64_t heap_seed;
    uint32_t slot_count;
    uint8_t timer;              /* enum lp_timer_choice */
    uint8_t avoids_posix_timer; /* on this kernel it could end a system call */
    uint8_t records_heap;
    uint8_t locks; /* enum lp_lock_choice */
    uint8_t records_waits;
    uint8_t scans_leaks;
    uint8_t hooks_functions; /* in any module, and not only the allocator */
    uint8_t follows_children;
    uint8_t keeps_tracy_client;
    uint8_t clock;              /* enum lp_clock_choice, from which the collector decides the next */
    uint8_t uses_cycle_counter; /* ticks are the processor's; otherwise they are the monotonic clock's nanoseconds */
};
