/* Tallies the calls that --min-zone leaves out, by zone and class of duration, so that every figure still covers them.
 * Each batch of tallies says which span of time it is from. Batches end at marks and around the slowest frames, so a
 * range between those has exact figures, and as often elsewhere as a small capture allows.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the collector's thread; the outlet is switched to
 * the image. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"

struct lp_image;

struct lp_brief_call {
    uint64_t start, end, self_time;
    uint32_t zone;
    bool is_inner;
};

/* Whether a frame is slow is known only at its end, so its calls are kept apart until then. */
enum lp_tally_batch_id {
    LP_EARLIER_FRAMES,
    LP_CURRENT_FRAME,
    LP_TALLY_BATCH_COUNT
};

struct lp_brief_calls {
    LP_VECTOR(struct lp_call_tally) tallies;
    struct lp_map place_of_tally; /* plus one */
    struct lp_tally_batch {
        uint64_t start, end;
        LP_VECTOR(uint32_t) places; /* of the tallies that have calls in it */
    } batches[LP_TALLY_BATCH_COUNT];
    LP_VECTOR(struct lp_brief_call) straddling; /* the start of the current frame */
    LP_VECTOR(uint64_t) longest;                /* by zone */

    uint64_t frame_start;
    uint64_t slowest_frames[16]; /* their lengths, in no order; more than a report lists */
    uint64_t flushed_at, tallies_emitted;
};

void lp_brief_calls_deinit(struct lp_brief_calls *brief);

void lp_brief_calls_add(struct lp_image *image, struct lp_brief_call call);

/* A frame of the main series ends now. */
void lp_brief_calls_end_frame(struct lp_image *image);

/* After a drain. It flushes if that is due. */
void lp_brief_calls_catch_up(struct lp_image *image);

/* Emits all that is tallied. */
void lp_brief_calls_flush(struct lp_image *image);
