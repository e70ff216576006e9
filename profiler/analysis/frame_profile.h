/* Adds up frames, by series. Ownership: a zeroed one is empty, and owns its storage. Context: the source's thread. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "profiler/analysis/timed_calls.h"
#include "profiler/event/event.h"

struct lp_frame_series {
    uint32_t name; /* a string */
    bool has_gaps;
    uint64_t count;
    struct lp_timed_calls times; /* without gaps, from each mark to the next */
};

struct lp_frame_profile {
    struct lp_frame_series main;
    LP_VECTOR(struct lp_frame_series *) named; /* in order of appearance */
    uint64_t image_count;

    struct lp_map place_of_series;  /* in `named`, plus one */
    struct lp_map marks_of_process; /* each a map from a series' name to the time of its last mark, plus one */
};

/* Ignores the events that are not about frames. */
void lp_frame_profile_take(struct lp_frame_profile *profile, uint32_t process, const struct lp_event *event);
void lp_frame_profile_end_process(struct lp_frame_profile *profile, uint32_t process);
void lp_frame_profile_deinit(struct lp_frame_profile *profile);
