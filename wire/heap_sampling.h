/* How a heap is sampled by bytes. A block of the interval's size or more is always recorded. For the others, the agent
 * scatters points at random over the bytes that a thread allocates, and reports each block that gets one. A block
 * counts as one byte longer than it is, so that an empty one has a chance too, and gets a point with the probability
 * 1 - 2^(-2 * (size + 1) / interval). The collector keeps just so many that each stands for a whole number of blocks.
 * Context: signal-safe. */
#pragma once

#include <stdint.h>

enum {
    LP_HEAP_INTERVAL_MIN = 16,
    LP_HEAP_INTERVAL_MAX = 64 << 20
};

/* How many blocks of its size a recorded one stands for. It is never less than the inverse of that probability.
 * An interval of 0 is for a heap that is not sampled. */
static inline uint64_t lp_heap_weight(uint64_t interval, uint64_t size) {
    return size >= interval ? 1 : (interval - 1) / (size ? size : 1) + 1;
}

/* SplitMix64. */
static inline uint64_t lp_next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* The first state of one of a seed's many streams. */
static inline uint64_t lp_random_stream(uint64_t seed, uint64_t stream) {
    stream ^= lp_next_random(&seed);
    return lp_next_random(&stream);
}
