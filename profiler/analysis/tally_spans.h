/* When the calls in one process's tallies were made. Ownership: a zeroed one is ready for the process's first event,
 * and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/event/event.h"

struct lp_time_span {
    uint64_t start, end;
};

struct lp_tally_spans {
    bool has_stated;
    struct lp_time_span stated; /* by the latest LP_EVENT_TALLY_SPAN */

    /* For captures of 1.0.0, which state none. */
    uint64_t batch_time, earlier_batch_time;
    struct lp_map longest_of_zone;
};

void lp_tally_spans_deinit(struct lp_tally_spans *spans);

/* Takes each LP_EVENT_TALLY_SPAN. */
void lp_tally_spans_state(struct lp_tally_spans *spans, const struct lp_event *event);

/* Takes each tally, and returns a span that holds all its calls. */
struct lp_time_span lp_tally_spans_find(struct lp_tally_spans *spans, const struct lp_event *tally);
