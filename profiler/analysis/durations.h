/* How long a set of things took. Ownership: a zeroed one is empty, and owns its storage. Context: one thread. */
#pragma once

#include "base/macros.h"
#include "profiler/event/duration_class.h"

struct lp_durations {
    uint64_t count, sum, least, most;
    uint64_t *octaves[LP_OCTAVES]; /* the count of each class; NULL until one is needed */
};

uint64_t *lp_durations_new_octave(void);

/* Adds `count` of about the same length, which took `sum` in all. pre: count > 0. */
static inline void lp_durations_add(struct lp_durations *durations, uint64_t count, uint64_t sum) {
    uint64_t each = LP_LIKELY(count == 1) ? sum : sum / count;
    unsigned class = lp_duration_class(each);
    uint64_t **octave = &durations->octaves[class / LP_CLASSES_PER_OCTAVE];
    if (LP_UNLIKELY(!*octave))
        *octave = lp_durations_new_octave();
    (*octave)[class % LP_CLASSES_PER_OCTAVE] += count;
    durations->least = durations->count ? LP_MIN(durations->least, each) : each;
    durations->most = LP_MAX(durations->most, each);
    durations->count += count;
    durations->sum += sum;
}

static inline uint64_t lp_durations_mean(const struct lp_durations *durations) {
    return durations->count ? durations->sum / durations->count : 0;
}

/* The least that this share of them does not exceed, to within 2%. */
uint64_t lp_durations_percentile(const struct lp_durations *durations, unsigned percent);

void lp_durations_deinit(struct lp_durations *durations);
