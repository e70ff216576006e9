/* The listener that writes a timeline as a Perfetto trace.
 * Ownership: borrows the profile and the file. Context: the source's thread. */
#pragma once

#include "profiler/analysis/profile.h"
#include "profiler/analysis/sites.h"
#include "profiler/analysis/tracks.h"
#include "profiler/export/perfetto_packets.h"

/* The live bytes of one pool in one process. */
struct lp_perfetto_level {
    uint32_t process, pool;
    uint64_t bytes, time, highest, highest_at, written_at;
};

struct lp_perfetto {
    struct lp_sink sink;
    struct lp_perfetto_writer writer;
    FILE *(*open)(void *context); /* called before the first packet; NULL for a failure */
    void *context;
    bool has_tried_to_open;
    const struct lp_period *period;
    struct lp_sites sites;
    struct lp_tracks tracks;
    LP_VECTOR(struct lp_perfetto_level) levels;
    struct lp_map place_of_level, name_of_gpu, frame_starts, pauses_of_process, pauses_at_frame;
};

/* Becomes the profile's listener. pre: the source gives the whole catalog before any event. */
void lp_perfetto_init(struct lp_perfetto *perfetto, struct lp_profile *profile, FILE *(*open)(void *), void *context);
void lp_perfetto_finish(struct lp_perfetto *perfetto);
void lp_perfetto_deinit(struct lp_perfetto *perfetto);
