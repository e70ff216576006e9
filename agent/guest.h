/* Every file of the agent runs inside the profiled program: perhaps before main(), in a signal handler, in a vfork
 * child, or with the allocator's or the loader's lock held. So it never allocates, locks, prints or sets errno, and it
 * calls only lp_os_*(), the pure string functions, and what agent/linux/next.h has looked up. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/compiler.h"

#pragma GCC poison printf fprintf snprintf strdup getenv setenv

#define LP_EXPORT __attribute__((visibility("default")))

/* Says that a variable is the agent's own, so that it is reached without the GOT. */
#define LP_INTERNAL __attribute__((visibility("hidden")))

#define LP_LOAD_RELAXED(object) atomic_load_explicit(object, memory_order_relaxed)
#define LP_STORE_RELAXED(object, value) atomic_store_explicit(object, value, memory_order_relaxed)

/* The least that any system has. Whatever holds for one byte of such a page holds for the rest. */
enum {
    LP_SMALL_PAGE = 4096
};

struct lp_range {
    uintptr_t start, end;
};

static inline bool lp_range_has(struct lp_range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

static inline uint64_t lp_least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t lp_mix(uint64_t hash, uint64_t value) {
    return (hash ^ value ^ hash >> 32) * 0x9e3779b97f4a7c15U;
}

static LP_ALWAYS_INLINE uintptr_t lp_word_at(uintptr_t address) {
    uintptr_t word;
    __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}
