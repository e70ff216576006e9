/* Tells whether a series of floors (trend.h) keeps rising. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LP_RISE_STEPS_MIN = 16
};

struct lp_rise {
    uint64_t bytes; /* that were gained and never given back, in the latter half; 0 if it does not keep rising */
    size_t steps;   /* that this took */
    size_t count;   /* of the floors that were judged */
    bool has_fallen;
};

/* With `has_exited`, a final fall is taken for the program's clearing up. pre: count <= LP_TREND_STEPS. */
struct lp_rise lp_find_rise(const uint64_t *floors, size_t count, bool has_exited);
