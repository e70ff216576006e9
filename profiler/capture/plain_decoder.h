/* The short way through profiler/capture/event_decoder.h, for a run of allocations and frees that need nothing more
 * than a cell of the table. It stops before all else, be that sound or not. Context: one thread. */
#pragma once

#include "base/cursor.h"
#include "profiler/capture/event_columns.h"
#include "profiler/event/event.h"
#include "profiler/event/live_blocks.h"

/* The state within one block. */
struct lp_column_reading {
    struct lp_cursor columns[LP_COLUMN_COUNT];
    const uint8_t *end; /* of readable memory, in which the columns lie in their order */
    struct lp_address_model model;
    uint64_t time;
    uint32_t thread, pool;
};

void lp_decode_plain_events(struct lp_column_reading *reading, const struct lp_live_blocks *blocks, size_t stack_count,
                            struct lp_outlet *outlet);
