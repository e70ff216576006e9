/* Writes Perfetto's packets, each after the tracks, names and stacks that it needs.
 * Ownership: a zeroed one with the first two members set is ready, and borrows those. Context: one thread. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "profiler/event/catalog.h"

/* The subject of each is named beside it. */
enum lp_perfetto_row {
    LP_ROW_PROCESS,
    LP_ROW_THREAD,  /* a thread */
    LP_ROW_WAITS,   /* a thread */
    LP_ROW_SAMPLES, /* a thread */
    LP_ROW_FIBER,   /* its number */
    LP_ROW_GPU,     /* the context's number */
    LP_ROW_FRAMES,  /* the string of the series */
    LP_ROW_SPANS,   /* the same, for one with gaps */
    LP_ROW_PLOT,    /* a string. This and the rest are counters */
    LP_ROW_POOL,    /* a pool */
    LP_ROW_RSS,
    LP_ROW_COUNT
};

struct lp_perfetto_place {
    enum lp_perfetto_row row;
    uint32_t process, subject;
    uint32_t name; /* a string, for a fiber or a GPU that has one */
};

enum lp_perfetto_type {
    LP_PERFETTO_BEGIN = 1,
    LP_PERFETTO_END,
    LP_PERFETTO_INSTANT,
    LP_PERFETTO_COUNTER
};

struct lp_perfetto_event {
    enum lp_perfetto_type type;
    uint64_t time;
    uint32_t string;  /* its name, */
    const char *name; /* or this; or neither */
    uint32_t stack;
    double level; /* of a counter */
    const char *text, *own_name;
    const uint64_t *value;
    bool value_is_unsigned;
};

struct lp_perfetto_writer {
    const struct lp_catalog *catalog;
    FILE *out;
    struct lp_buffer bytes;
    bool has_begun;
    uint64_t track_count;
    struct lp_map tracks[LP_ROW_COUNT], interned;
};

void lp_perfetto_put(struct lp_perfetto_writer *writer, struct lp_perfetto_place place, struct lp_perfetto_event event);
void lp_perfetto_writer_deinit(struct lp_perfetto_writer *writer);
