/* The sink that cuts the zones of one process, and of the zone socket, into puffin's frames: at the program's own
 * frames, or without any into slices of time. A zone that goes on past a cut is split there.
 * Ownership: borrows the catalog and the options. Context: the source's thread. */
#pragma once

#include "profiler/feed/options.h"
#include "profiler/feed/puffin/encoding.h"

struct lp_puffin_slicer {
    struct lp_sink sink;
    const struct lp_feed_options *options;
    void (*write)(void *context, const struct lp_buffer *frame);
    void *context;
    uint32_t process; /* set by the caller; it follows exec */

    bool has_begun, is_over, has_frames; /* the first is about --from */
    uint64_t frames_written;
    uint64_t slice_end;
    uint64_t now[2]; /* of the process and of the zone socket, whose events are in order only among themselves */
    size_t scope_count;
    LP_VECTOR(struct lp_puffin_row *) rows, busy_rows;
    struct lp_map row_of_track, row_of_thread, name_of_fiber;
    struct lp_puffin_frame frame;
};

void lp_puffin_slicer_init(struct lp_puffin_slicer *slicer, const struct lp_catalog *catalog,
                           const struct lp_feed_options *options, void (*write)(void *, const struct lp_buffer *),
                           void *context);

/* Writes what is left. */
void lp_puffin_slicer_finish(struct lp_puffin_slicer *slicer);
void lp_puffin_slicer_deinit(struct lp_puffin_slicer *slicer);
