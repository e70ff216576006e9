/* What instrumented code has said: its plots, its messages and the facts about itself.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the source's thread. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "profiler/event/event.h"

struct lp_plot {
    uint32_t name; /* a string */
    enum lp_plot_style unit;
    uint64_t count, last_time;
    double least, most, mean, last;
};

struct lp_message {
    uint64_t time, serial;
    char *text;
    uint32_t thread, stack, colour;
    uint8_t severity;
};

struct lp_journal {
    size_t messages_kept; /* the latest so many; set before the first event */

    LP_VECTOR(struct lp_plot) plots;       /* in order of appearance; one may have a style and no point */
    LP_VECTOR(struct lp_message) messages; /* after lp_journal_settle(), in order of time */
    uint64_t message_count, count_of_severity[LP_SEVERITY_COUNT];
    LP_VECTOR(uint32_t) app_info; /* strings, each once */

    struct lp_map place_of_plot, known_app_info;
};

/* Ignores the events that are none of these. */
void lp_journal_take(struct lp_journal *journal, const struct lp_event *event);
void lp_journal_settle(struct lp_journal *journal);
void lp_journal_deinit(struct lp_journal *journal);
