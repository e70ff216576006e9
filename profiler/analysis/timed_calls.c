#include "profiler/analysis/timed_calls.h"

#include <string.h>

void lp_timed_calls_keep_as_slow(struct lp_timed_calls *calls, const struct lp_call *call) {
    size_t at = 0;
    while (calls->slowest[at].thread && calls->slowest[at].duration >= call->duration)
        at++;
    memmove(&calls->slowest[at + 1], &calls->slowest[at], (LP_SLOWEST_KEPT - 1 - at) * sizeof *call);
    calls->slowest[at] = *call;
}
