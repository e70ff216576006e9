/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Declares a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* A seeded generator (SplitMix64), so that a failure can be repeated. */
static inline uint64_t random_word(uint64_t *seed) {
    uint64_t word = *seed += 0x9e3779b97f4a7c15U;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
    word = (word ^ word >> 27) * 0x94d049bb133111ebU;
    return word ^ word >> 31;
}

static inline uint32_t random_below(uint64_t *seed, size_t bound) {
    return (uint32_t)(random_word(seed) % bound);
}
