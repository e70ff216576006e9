/* What an export can count. Context: any thread. */
#pragma once

#include "profiler/analysis/profile.h"

enum lp_measure {
    LP_MEASURE_ALLOCATIONS,
    LP_MEASURE_ALLOCATED_BYTES,
    LP_MEASURE_PEAK_BYTES,
    LP_MEASURE_UNFREED_BYTES,
    LP_MEASURE_LEAKED_BYTES,
    LP_MEASURE_CPU,
    LP_MEASURE_LOCK_WAIT,
    LP_MEASURE_ZONE_TIME,
    LP_MEASURE_WAIT_TIME,
    LP_MEASURE_COUNT
};

/* As --metric takes them. */
extern const char *const lp_measure_names[LP_MEASURE_COUNT];

/* Borrows both profiles, whose frames are resolved. */
struct lp_subject {
    const struct lp_profile *whole;
    const struct lp_profile *memory; /* the same, or that of the chosen pool */
};

/* What the capture lacks for this, in words that follow "holds no"; or NULL. */
const char *lp_measure_lack(struct lp_subject subject, enum lp_measure measure);

/* CPU time, unless it was not sampled or a pool was chosen. */
enum lp_measure lp_usual_measure(struct lp_subject subject);
