#include "profiler/capture/event_encoder.h"

#include <string.h>

/* Where the next byte of each column of numbers goes. */
struct pens {
    uint8_t *at[LP_COLUMN_BYTES];
};

static inline void put(struct pens *pens, enum lp_column column, uint64_t value) {
    pens->at[column] = lp_write_varint(pens->at[column], value);
}

static inline void put_operation(struct pens *pens, enum lp_operation operation) {
    *pens->at[LP_COLUMN_OPERATIONS]++ = (uint8_t)operation;
}

static inline void put_allocation(struct pens *pens, struct lp_address_model *model, const struct lp_event *event,
                                  bool is_remainder) {
    uint64_t address = event->address, size = event->amount;
    struct lp_size_class *class = lp_size_class_of(model, size);
    if (address == lp_last_freed_in(class) && !is_remainder) {
        lp_model_allocation(model, class, address);
        put_operation(pens, LP_OP_ALLOCATION_REUSING);
    } else {
        uint64_t distance = address - class->last_allocated;
        lp_model_allocation(model, class, address);
        put_operation(pens, is_remainder ? LP_OP_REMAINDER : LP_OP_ALLOCATION);
        put(pens, LP_COLUMN_ALLOCATED, lp_fold_distance(distance));
    }
    put(pens, LP_COLUMN_SIZES, size);
    put(pens, LP_COLUMN_STACKS, event->stack);
}

static inline void put_free(struct pens *pens, struct lp_address_model *model, const struct lp_event *event) {
    uint64_t address = event->address, distance = address - model->last_freed;
    lp_model_free(model, address, event->amount);
    if (address == model->last_allocated) {
        put_operation(pens, LP_OP_FREE_OF_LATEST);
    } else {
        put_operation(pens, LP_OP_FREE);
        put(pens, LP_COLUMN_FREED, lp_fold_distance(distance));
    }
}

/* Most events come in runs of allocations and frees with one thread and pool. Apart from the rest, and with a copy of
 * the pens, this loop fits in the registers. Returns the event after the run. */
static LP_OUT_OF_LINE const struct lp_event *put_blocks(struct pens *all, struct lp_event_encoder *encoder,
                                                        const struct lp_event *event, const struct lp_event *end) {
    struct pens pens = *all;
    uint64_t time = encoder->time;
    do {
        uint64_t elapsed = event->time - time;
        time += elapsed;
        put(&pens, LP_COLUMN_TIMES, elapsed);
        if (event->kind == LP_EVENT_FREE)
            put_free(&pens, &encoder->model, event);
        else
            put_allocation(&pens, &encoder->model, event, false);
    } while (++event < end && event->kind <= LP_EVENT_FREE && event->thread == encoder->thread &&
             event->subject == encoder->pool);
    encoder->time = time;
    *all = pens;
    return event;
}

static inline void put_cpu_time(struct pens *pens, const struct lp_event *event) {
    put_operation(pens, event->kind == LP_EVENT_SAMPLE ? LP_OP_SAMPLE : LP_OP_CPU_TIME);
    put(pens, LP_COLUMN_OTHER, event->stack);
    put(pens, LP_COLUMN_OTHER, event->amount);
}

static inline void put_context(struct pens *pens, struct lp_event_encoder *encoder, const struct lp_event *event) {
    /* Time can go back only from one process to another, and so only with the thread. */
    if (LP_UNLIKELY(event->thread != encoder->thread)) {
        put_operation(pens, LP_OP_THREAD);
        put(pens, LP_COLUMN_OTHER, encoder->thread = event->thread);
        put(pens, LP_COLUMN_OTHER, lp_zigzag(event->time - encoder->time));
        encoder->time = event->time;
    }
    if (lp_event_is_of_block(event->kind) && event->subject != encoder->pool) {
        put_operation(pens, LP_OP_POOL);
        put(pens, LP_COLUMN_OTHER, encoder->pool = event->subject);
    }
}

static inline void put_other(struct pens *pens, struct lp_address_model *model, const struct lp_event *event) {
    bool is_plain = !(event->amount | event->address | event->stack);
    if (event->kind == LP_EVENT_ZONE_BEGIN && is_plain) {
        put_operation(pens, LP_OP_ZONE_BEGIN);
        put(pens, LP_COLUMN_ZONES, event->subject);
    } else if (event->kind == LP_EVENT_ZONE_END && is_plain) {
        put_operation(pens, LP_OP_ZONE_END);
    } else if (event->kind == LP_EVENT_REMAINDER) {
        put_allocation(pens, model, event, true);
    } else if (event->kind <= LP_EVENT_CPU_TIME) {
        put_cpu_time(pens, event);
    } else {
        put_operation(pens, LP_OP_ANY);
        uint64_t address = lp_event_has_bytes(event->kind) ? model->last_other : event->address;
        const uint64_t fields[] = {event->kind, event->subject, event->stack, event->amount,
                                   lp_zigzag(address - model->last_other)};
        for (size_t i = 0; i < LP_COUNT(fields); i++)
            put(pens, LP_COLUMN_OTHER, fields[i]);
        model->last_other = address;
    }
}

void lp_encode_events(struct lp_event_encoder *encoder, const struct lp_event *events, size_t count) {
    enum {
        MOST_PER_COLUMN = 6 * LP_VARINT_MAX
    };
    struct pens pens;
    for (size_t i = 0; i < LP_COLUMN_BYTES; i++)
        pens.at[i] = lp_buffer_reserve(&encoder->columns[i], count * MOST_PER_COLUMN);

    for (const struct lp_event *event = events, *end = events + count; event < end;) {
        put_context(&pens, encoder, event);
        if (event->kind <= LP_EVENT_FREE) {
            event = put_blocks(&pens, encoder, event, end);
        } else {
            put(&pens, LP_COLUMN_TIMES, event->time - encoder->time);
            encoder->time = event->time;
            if (LP_UNLIKELY(lp_event_has_bytes(event->kind)))
                lp_buffer_put(&encoder->columns[LP_COLUMN_BYTES], lp_event_bytes(event).at, event->amount);
            put_other(&pens, &encoder->model, event++);
        }
    }
    for (size_t i = 0; i < LP_COLUMN_BYTES; i++)
        encoder->columns[i].size = (size_t)(pens.at[i] - encoder->columns[i].bytes);
}

void lp_encode_end_of_process(struct lp_event_encoder *encoder, uint32_t process) {
    lp_buffer_put_varint(&encoder->columns[LP_COLUMN_OPERATIONS], LP_OP_END_PROCESS);
    lp_buffer_put_varint(&encoder->columns[LP_COLUMN_OTHER], process);
}

size_t lp_encoded_size(const struct lp_event_encoder *encoder) {
    size_t size = 0;
    for (size_t i = 0; i < LP_COLUMN_COUNT; i++)
        size += encoder->columns[i].size;
    return size;
}

void lp_event_encoder_finish_block(struct lp_event_encoder *encoder, ZSTD_CCtx *compressor, struct lp_buffer *out) {
    uint8_t sizes[(LP_COLUMN_COUNT + 1) * LP_VARINT_MAX], *end = lp_write_varint(sizes, LP_COLUMN_COUNT);
    struct lp_block_part parts[LP_COLUMN_COUNT + 1];
    for (size_t i = 0; i < LP_COLUMN_COUNT; i++) {
        end = lp_write_varint(end, encoder->columns[i].size);
        parts[i + 1] =
            (struct lp_block_part){encoder->columns[i].bytes, encoder->columns[i].size, i == LP_COLUMN_TIMES};
        encoder->columns[i].size = 0;
    }
    parts[0] = (struct lp_block_part){sizes, (size_t)(end - sizes)};
    lp_put_block(out, compressor, LP_BLOCK_EVENTS, parts, LP_COUNT(parts));

    encoder->time = encoder->thread = encoder->pool = 0;
    memset(&encoder->model, 0, sizeof encoder->model);
}

void lp_event_encoder_deinit(struct lp_event_encoder *encoder) {
    for (size_t i = 0; i < LP_COLUMN_COUNT; i++)
        lp_buffer_deinit(&encoder->columns[i]);
}
