/* Gathers events into the columns of one block. Ownership: owns its columns. Context: one thread at a time. */
#pragma once

#include <stdbool.h>

#include "profiler/capture/block.h"
#include "profiler/capture/event_columns.h"
#include "profiler/event/event.h"

/* A zeroed one is empty. */
struct lp_event_encoder {
    struct lp_buffer columns[LP_COLUMN_COUNT];
    uint64_t time;
    uint32_t thread, pool;
    struct lp_address_model model;
};

void lp_encode_events(struct lp_event_encoder *encoder, const struct lp_event *events, size_t count);
void lp_encode_end_of_process(struct lp_event_encoder *encoder, uint32_t process);

static inline size_t lp_encoded_count(const struct lp_event_encoder *encoder) {
    return encoder->columns[LP_COLUMN_OPERATIONS].size;
}

/* Before compression. */
size_t lp_encoded_size(const struct lp_event_encoder *encoder);

/* Appends the block to `out`, and leaves the encoder empty. */
void lp_event_encoder_finish_block(struct lp_event_encoder *encoder, ZSTD_CCtx *compressor, struct lp_buffer *out);

void lp_event_encoder_deinit(struct lp_event_encoder *encoder);
