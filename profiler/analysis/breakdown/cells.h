/* Adds up costs by slice of time, thread and stack. A slice is a step of a grid, cut again where a frame of its process
 * ends. When the cells grow too many, the grid gets coarser.
 * Ownership: a zeroed one with `step` set is ready, and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/event/catalog.h"

enum lp_cell_figure {
    LP_CELL_ALLOCATIONS,
    LP_CELL_ALLOCATED_BYTES,
    LP_CELL_LIVE_BYTES, /* their change, in two's complement; the thread is the one that made it */
    LP_CELL_CPU,
    LP_CELL_SAMPLES,
    LP_CELL_LOCK_WAIT,
    LP_CELL_FIGURE_COUNT
};

struct lp_cell {
    uint64_t start, frame_start; /* of its slice, and of its frame */
    uint32_t thread, stack;
    uint64_t of[LP_CELL_FIGURE_COUNT];
};

struct lp_cells {
    uint64_t origin, step; /* nanoseconds. Earlier events are in a slice that starts at 0 */
    size_t most;           /* 0 for any number */
    bool cuts_at_frames;
    uint32_t pool;
    LP_VECTOR(struct lp_cell) list; /* in order of time for each thread */

    struct lp_map latest;      /* by thread and stack: a place in `list`, plus one */
    LP_VECTOR(uint32_t) hints; /* the same by stack alone */
    LP_VECTOR(uint64_t) frame_start_of_process;
};

void lp_cells_take(struct lp_cells *cells, const struct lp_catalog *catalog, uint32_t process,
                   const struct lp_event *events, size_t count);
void lp_cells_deinit(struct lp_cells *cells);
