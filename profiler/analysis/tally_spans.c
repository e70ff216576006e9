#include "profiler/analysis/tally_spans.h"

#include "base/macros.h"

void lp_tally_spans_deinit(struct lp_tally_spans *spans) {
    lp_map_deinit(&spans->longest_of_zone);
}

static uint64_t before(uint64_t time, uint64_t length) {
    return time - LP_MIN(time, length);
}

void lp_tally_spans_state(struct lp_tally_spans *spans, const struct lp_event *event) {
    uint64_t end = before(event->time, event->address);
    spans->has_stated = true;
    spans->stated = (struct lp_time_span){before(end, event->amount), end};
}

/* 1.0.0 wrote a zone's longest call so far as it ended, and now and then all the others since its previous batch. */
static struct lp_time_span infer(struct lp_tally_spans *spans, const struct lp_event *tally) {
    if (tally->stack == 1 && tally->amount > lp_map_get(&spans->longest_of_zone, tally->subject)) {
        lp_map_put(&spans->longest_of_zone, tally->subject, tally->amount);
        return (struct lp_time_span){lp_event_time_ago(tally), tally->time};
    }
    if (tally->time > spans->batch_time) {
        spans->earlier_batch_time = spans->batch_time;
        spans->batch_time = tally->time;
    }
    uint64_t longest = lp_map_get(&spans->longest_of_zone, tally->subject);
    return (struct lp_time_span){before(spans->earlier_batch_time, longest), tally->time};
}

struct lp_time_span lp_tally_spans_find(struct lp_tally_spans *spans, const struct lp_event *tally) {
    return spans->has_stated ? spans->stated : infer(spans, tally);
}
