/* What a timeline shows: zones, lock waits, frames and plots. When they grow too many, those of one subject that fit
 * within the resolution become one span, which keeps their number and their time.
 * Ownership: a zeroed one with `most` set is ready, and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/analysis/tracks.h"

/* The page has the same numbers. Each comment names the owner and the subject. */
enum lp_span_kind {
    LP_SPAN_ZONE,  /* a track, a path */
    LP_SPAN_WAIT,  /* a thread's track, a lock */
    LP_SPAN_FRAME, /* a process, the string of the series */
    LP_SPAN_PLOT,  /* a process, a string */
    LP_SPAN_RSS    /* a process */
};

enum {
    LP_SPAN_DEPTH_MAX = 200
};

struct lp_span {
    enum lp_span_kind kind;
    uint32_t owner, subject;
    uint64_t start, end, count, busy;
    double least, most; /* of a plot */
};

/* A zone within others. The outer path has a lower number, and 0 is none. */
struct lp_span_path {
    uint32_t outer, zone;
};

struct lp_spans {
    size_t most;
    uint64_t resolution; /* 0 while nothing is merged */
    bool has_deeper_zones;
    LP_VECTOR(struct lp_span) list;
    LP_VECTOR(struct lp_span_path) paths;
    struct lp_tracks tracks;

    struct lp_map latest[LP_SPAN_RSS + 1], place_of_path;
    LP_VECTOR(struct lp_map) frame_starts; /* by process and series; plus one */
};

void lp_spans_take(struct lp_spans *spans, const struct lp_catalog *catalog, uint32_t process,
                   const struct lp_event *events, size_t count);
void lp_spans_deinit(struct lp_spans *spans);
