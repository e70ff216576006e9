/* How long a set of calls or frames took, and which were the slowest.
 * Ownership: a zeroed one is empty, and owns the storage of its durations. Context: one thread. */
#pragma once

#include <stdbool.h>

#include "profiler/analysis/durations.h"

struct lp_call {
    uint64_t start, duration;
    int64_t value, result;
    uint32_t zone, thread, stack;
    uint32_t text, name; /* strings; the second is 0 unless the call has a name of its own */
    bool has_value, has_result, has_text, value_is_unsigned;
};

enum {
    LP_SLOWEST_KEPT = 5
};

struct lp_timed_calls {
    struct lp_durations durations;
    struct lp_call slowest[LP_SLOWEST_KEPT]; /* in order; an unused one has no thread */
};

void lp_timed_calls_keep_as_slow(struct lp_timed_calls *calls, const struct lp_call *call);

static inline void lp_timed_calls_add(struct lp_timed_calls *calls, const struct lp_call *call) {
    const struct lp_call *last = &calls->slowest[LP_SLOWEST_KEPT - 1];
    lp_durations_add(&calls->durations, 1, call->duration);
    if (LP_UNLIKELY(call->duration > last->duration || !last->thread))
        lp_timed_calls_keep_as_slow(calls, call);
}
