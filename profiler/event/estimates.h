/* How far the figures of a sampled heap may be off. An error is two standard deviations, which hold 19 times in 20.
 * Context: any thread. */
#pragma once

#include <math.h>

#include "wire/heap_sampling.h"

/* What a recorded block adds to the variance of a count. */
static inline uint64_t lp_count_variance(uint64_t weight) {
    return weight * (weight - 1);
}

static inline uint64_t lp_error_of_variance(double variance) {
    return (uint64_t)fmin(ceil(2 * sqrt(variance)), 0x1p63);
}

/* A block of size s has a variance of s * s * (weight - 1), which is below s * interval whatever the sizes are. */
static inline uint64_t lp_error_of_bytes(uint64_t interval, uint64_t bytes) {
    return lp_error_of_variance((double)interval * (double)bytes);
}
