/* The bytes of puffin's frames, in the form PFD4, which puffin 0.19 and later read. Times are nanoseconds since 1970.
 * Ownership: a zeroed frame is empty, and owns its storage. Context: one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vector.h"
#include "profiler/event/catalog.h"

struct lp_puffin_scope {
    uint64_t start, end;
    uint64_t value;
    uint32_t zone, depth; /* the second counts from 0 */
    uint32_t text, name;  /* strings */
    bool has_value, value_is_unsigned;
};

struct lp_puffin_frame {
    const struct lp_catalog *catalog; /* borrowed, and set by the caller */
    uint64_t index, start, end, stream_size, scope_count, row_count, definition_count;
    struct lp_buffer rows, definitions;
    LP_VECTOR(bool) is_defined; /* by zone, in this frame or an earlier one */
};

/* puffin knows a row by its order and its name. pre: there are scopes, in order of beginning, and they nest. */
void lp_puffin_add_row(struct lp_puffin_frame *frame, uint64_t order, const char *name,
                       const struct lp_puffin_scope *scopes, size_t count);

/* Appends the frame, unless it has no rows, and begins the next. */
void lp_puffin_finish_frame(struct lp_puffin_frame *frame, struct lp_buffer *out);

void lp_puffin_frame_deinit(struct lp_puffin_frame *frame);
