/* How far the figures of a sampled heap may be off. An error holds 19 times in 20.
 * Context: any thread. */
#pragma once

#include <math.h>

#include "wire/heap_sampling.h"

/* What a recorded block adds to the variance of a count. */
static inline uint64_t lp_count_variance(uint64_t weight) {
    return weight * (weight - 1);
}

/* The variance of the samples that were taken says nothing of those that were missed, and once in 20 times blocks that
 * are worth three samples get none. So the error is two standard deviations for many samples, and three times the
 * `weight` of one for none. In between it is close to the limit of a Poisson distribution. */
static inline double lp_with_missed_samples(double variance, double weight) {
    return variance + 1.5 * weight * 1.5 * weight;
}

/* Beside large blocks that were all recorded, there may be many small ones of which none was. Those are taken to have
 * the size that the smallest block of most allocators has, unless the samples are of still smaller ones. */
static inline double lp_variance_of_count(uint64_t interval, uint64_t count, uint64_t variance_of_samples) {
    const uint64_t small_size = 16;
    if (!interval)
        return 0;
    double usual_weight = count ? (double)variance_of_samples / (double)count : 0;
    return lp_with_missed_samples((double)variance_of_samples,
                                  fmax(usual_weight, (double)lp_heap_weight(interval, small_size)));
}

/* A block of size s has a variance of s * s * (weight - 1), which is below s * interval whatever the sizes are. */
static inline double lp_variance_of_bytes(uint64_t interval, uint64_t bytes) {
    return lp_with_missed_samples((double)interval * (double)bytes, (double)interval);
}

/* A peak is the highest of as many estimates as the heap has had sets of blocks. By Rice's formula for how often such a
 * figure crosses a level, its error is that of one estimate with this many times the variance. */
static inline double lp_peak_variance_factor(uint64_t allocated_bytes, uint64_t peak_bytes) {
    double turnovers = peak_bytes ? fmax((double)allocated_bytes / (double)peak_bytes - 1, 0) : 0;
    return 1 + log1p(4 * turnovers) / 2;
}

static inline uint64_t lp_error_of_variance(double variance) {
    return (uint64_t)fmin(ceil(2 * sqrt(variance)), 0x1p63);
}

static inline uint64_t lp_error_of_bytes(uint64_t interval, uint64_t bytes) {
    return lp_error_of_variance(lp_variance_of_bytes(interval, bytes));
}
