#include "profiler/capture/event_decoder.h"

#include "base/memory.h"
#include "profiler/capture/plain_decoder.h"
#include "profiler/capture/zone_balance.h"
#include "profiler/event/live_blocks.h"
#include "wire/instrumentation.h"

struct process {
    struct lp_live_blocks *blocks; /* by pool; NULL before the first event */
    struct lp_zone_balance zones;
    uint64_t time;
    bool has_ended;
};

struct lp_event_decoder {
    const struct lp_catalog *catalog;
    struct lp_outlet *outlet;
    LP_VECTOR(struct process) processes;
    uint64_t latest_time;
};

struct reading {
    struct lp_event_decoder *decoder;
    struct lp_column_reading in;
    struct process *process; /* NULL until a thread is named */
    uint64_t *zone_depth;    /* the thread's, or NULL if it has not been looked up */
};

struct lp_event_decoder *lp_event_decoder_create(const struct lp_catalog *catalog, struct lp_outlet *outlet) {
    struct lp_event_decoder *decoder = LP_NEW(struct lp_event_decoder);
    *decoder = (struct lp_event_decoder){.catalog = catalog, .outlet = outlet};
    return decoder;
}

static void end_process(struct lp_event_decoder *decoder, uint32_t id) {
    struct process *process = &decoder->processes.items[id];
    if (process->has_ended)
        return;
    lp_outlet_switch(decoder->outlet, id);
    lp_zone_balance_finish(&process->zones, decoder->outlet, process->time);
    lp_outlet_end_process(decoder->outlet, id);
    for (size_t pool = 0; process->blocks && pool < LP_POOLS_MAX; pool++)
        lp_live_blocks_deinit(&process->blocks[pool]);
    free(process->blocks);
    process->has_ended = true;
}

void lp_event_decoder_destroy(struct lp_event_decoder *decoder) {
    LP_VECTOR_EXTEND(&decoder->processes, decoder->catalog->processes.count);
    for (uint32_t id = 1; id < decoder->processes.count; id++)
        end_process(decoder, id);
    LP_VECTOR_DEINIT(&decoder->processes);
    free(decoder);
}

uint64_t lp_event_decoder_latest_time(const struct lp_event_decoder *decoder) {
    return decoder->latest_time;
}

static inline uint64_t take(struct reading *reading, enum lp_column column) {
    return lp_take_varint(&reading->in.columns[column]);
}

static inline bool read_allocation(struct reading *reading, uint8_t operation, struct lp_event *event) {
    bool reuses = operation == LP_OP_ALLOCATION_REUSING;
    uint64_t stack = take(reading, LP_COLUMN_STACKS);
    event->kind = operation == LP_OP_REMAINDER ? LP_EVENT_REMAINDER : LP_EVENT_ALLOCATION;
    event->subject = reading->in.pool;
    event->stack = (uint32_t)stack;
    event->amount = take(reading, LP_COLUMN_SIZES);
    struct lp_size_class *class = lp_size_class_of(&reading->in.model, event->amount);
    event->address = reuses ? lp_last_freed_in(class)
                            : class->last_allocated + lp_unfold_distance(take(reading, LP_COLUMN_ALLOCATED));
    lp_model_allocation(&reading->in.model, class, event->address);
    return stack < reading->decoder->catalog->stacks.count &&
           lp_live_blocks_add(&reading->process->blocks[reading->in.pool], event->address,
                              (struct lp_block){event->amount, event->stack});
}

static inline bool read_free(struct reading *reading, bool is_latest, struct lp_event *event) {
    event->address = is_latest ? reading->in.model.last_allocated
                               : reading->in.model.last_freed + lp_unfold_distance(take(reading, LP_COLUMN_FREED));
    struct lp_block block;
    if (!lp_live_blocks_remove(&reading->process->blocks[reading->in.pool], event->address, &block))
        return false;
    event->kind = LP_EVENT_FREE;
    event->subject = reading->in.pool;
    event->amount = block.size;
    event->stack = block.stack;
    lp_model_free(&reading->in.model, event->address, block.size);
    return true;
}

static bool read_cpu_time(struct reading *reading, bool is_sample, struct lp_event *event) {
    struct lp_cursor *in = &reading->in.columns[LP_COLUMN_OTHER];
    event->kind = is_sample ? LP_EVENT_SAMPLE : LP_EVENT_CPU_TIME;
    event->stack = (uint32_t)lp_take_below(in, reading->decoder->catalog->stacks.count);
    event->amount = lp_take_varint(in);
    return !in->failed;
}

static inline bool keeps_balance(struct reading *reading, const struct lp_event *event) {
    if (LP_UNLIKELY(!reading->zone_depth))
        reading->zone_depth = lp_zone_depth(&reading->process->zones, reading->in.thread);
    *reading->zone_depth += event->kind == LP_EVENT_ZONE_BEGIN;
    if (*reading->zone_depth == 0)
        return false;
    *reading->zone_depth -= event->kind == LP_EVENT_ZONE_END;
    return true;
}

static inline bool read_plain_zone(struct reading *reading, bool begins, struct lp_event *event) {
    uint64_t zone = begins ? take(reading, LP_COLUMN_ZONES) : 0;
    event->kind = begins ? LP_EVENT_ZONE_BEGIN : LP_EVENT_ZONE_END;
    event->subject = (uint32_t)zone;
    return zone < reading->decoder->catalog->zones.count && keeps_balance(reading, event);
}

static uint64_t subject_count(const struct lp_catalog *catalog, uint8_t kind) {
    enum lp_subject_kind subject = lp_subject_kind_of(kind);
    if (subject == LP_SUBJECT_ZONE)
        return catalog->zones.count;
    if (subject == LP_SUBJECT_STRING)
        return lp_strings_count(&catalog->strings);
    switch (kind) {
    case LP_EVENT_MESSAGE:
        return LP_SEVERITY_COUNT << LP_COLOUR_BITS;
    case LP_EVENT_FRAME_IMAGE:
        return LP_IMAGE_SUBJECTS;
    case LP_EVENT_LEAK:
        return catalog->stacks.count + 1;
    case LP_EVENT_FIBER:
    case LP_EVENT_RAN:
        return UINT32_MAX;
    default:
        return lp_event_is_of_lock(kind) ? catalog->locks.count : 1;
    }
}

static bool read_bytes(struct reading *reading, struct lp_event *event) {
    struct lp_cursor *column = &reading->in.columns[LP_COLUMN_BYTES], bytes = lp_take_bytes(column, event->amount);
    event->address = (uintptr_t)bytes.at;
    if (column->failed || event->kind != LP_EVENT_FRAME_IMAGE)
        return !column->failed;
    uint64_t width = lp_take_fixed(&bytes, 2), height = lp_take_fixed(&bytes, 2);
    return lp_image_is_usable(width, height) && lp_cursor_left(&bytes) == width * height / 2;
}

static bool read_any(struct reading *reading, struct lp_event *event) {
    const struct lp_catalog *catalog = reading->decoder->catalog;
    struct lp_cursor *in = &reading->in.columns[LP_COLUMN_OTHER];
    uint8_t kind = event->kind = (uint8_t)lp_take_below(in, LP_EVENT_KIND_COUNT);
    bool is_tally = lp_event_is_tally(kind);
    event->subject = (uint32_t)lp_take_below(in, subject_count(catalog, kind));
    event->stack = (uint32_t)lp_take_below(in, is_tally ? UINT32_MAX : catalog->stacks.count);
    event->amount = lp_take_varint(in);
    event->address = reading->in.model.last_other += lp_unzigzag(lp_take_varint(in));
    if (in->failed || kind <= LP_EVENT_CPU_TIME || (is_tally && event->stack == 0))
        return false;
    if (lp_event_has_bytes(kind))
        return read_bytes(reading, event);
    if (kind == LP_EVENT_PLOT)
        return __builtin_isfinite(lp_plotted_value(event));
    if (kind == LP_EVENT_FIBER) {
        lp_zone_balance_switch(&reading->process->zones, reading->in.thread, event->subject);
        reading->zone_depth = NULL;
    }
    return !lp_event_is_of_zone(kind) || keeps_balance(reading, event);
}

/* False, with nothing taken, if this version knows the kind. */
static bool skip_later_kind(struct reading *reading) {
    struct lp_cursor in = reading->in.columns[LP_COLUMN_OTHER];
    if (lp_take_varint(&in) < LP_EVENT_KIND_COUNT)
        return false;
    for (int field = 0; field < 3; field++) /* the subject, the stack and the amount */
        lp_take_varint(&in);
    reading->in.model.last_other += lp_unzigzag(lp_take_varint(&in));
    reading->in.columns[LP_COLUMN_OTHER] = in;
    return true;
}

static inline bool read_event(struct reading *reading, uint8_t operation) {
    uint64_t time = reading->in.time + take(reading, LP_COLUMN_TIMES);
    if (!reading->process || time < reading->in.time)
        return false;
    struct lp_event *event = lp_outlet_draft(reading->decoder->outlet);
    *event = (struct lp_event){.time = reading->in.time = time, .thread = reading->in.thread};
    bool is_sound;
    if (operation <= LP_OP_ALLOCATION_REUSING || operation == LP_OP_REMAINDER)
        is_sound = read_allocation(reading, operation, event);
    else if (operation <= LP_OP_FREE_OF_LATEST)
        is_sound = read_free(reading, operation == LP_OP_FREE_OF_LATEST, event);
    else if (operation <= LP_OP_CPU_TIME)
        is_sound = read_cpu_time(reading, operation == LP_OP_SAMPLE, event);
    else if (operation <= LP_OP_ZONE_END)
        is_sound = read_plain_zone(reading, operation == LP_OP_ZONE_BEGIN, event);
    else if (skip_later_kind(reading))
        return true;
    else
        is_sound = read_any(reading, event);
    if (is_sound)
        lp_outlet_commit(reading->decoder->outlet, 1);
    return is_sound;
}

static void leave_process(struct reading *reading) {
    if (!reading->process)
        return;
    reading->process->time = reading->in.time;
    reading->decoder->latest_time = LP_MAX(reading->decoder->latest_time, reading->in.time);
    reading->process = NULL;
    reading->zone_depth = NULL;
}

static bool read_thread(struct reading *reading) {
    struct lp_event_decoder *decoder = reading->decoder;
    struct lp_cursor *in = &reading->in.columns[LP_COLUMN_OTHER];
    leave_process(reading);
    reading->in.thread = (uint32_t)lp_take_below(in, decoder->catalog->threads.count);
    reading->in.time += lp_unzigzag(lp_take_varint(in));

    uint32_t id = decoder->catalog->threads.items[reading->in.thread].process;
    struct process *process = &decoder->processes.items[id];
    if (id == 0 || process->has_ended || reading->in.time < process->time)
        return false;
    if (!process->blocks)
        process->blocks = lp_allocate(LP_POOLS_MAX, sizeof *process->blocks);
    reading->process = process;
    lp_outlet_switch(decoder->outlet, id);
    return true;
}

static bool read_end_of_process(struct reading *reading) {
    struct lp_event_decoder *decoder = reading->decoder;
    uint32_t id = (uint32_t)lp_take_below(&reading->in.columns[LP_COLUMN_OTHER], decoder->processes.count);
    if (id == 0)
        return false;
    if (reading->process == &decoder->processes.items[id])
        leave_process(reading);
    uint32_t current = decoder->outlet->process;
    end_process(decoder, id);
    lp_outlet_switch(decoder->outlet, current);
    return true;
}

static bool read_change(struct reading *reading, uint8_t operation) {
    if (operation == LP_OP_POOL) {
        size_t count = LP_MAX(reading->decoder->catalog->pools.count, 1);
        reading->in.pool = (uint32_t)lp_take_below(&reading->in.columns[LP_COLUMN_OTHER], count);
        return true;
    }
    return operation == LP_OP_THREAD ? read_thread(reading)
                                     : operation == LP_OP_END_PROCESS && read_end_of_process(reading);
}

/* Columns beyond those that this version knows are skipped. */
static bool find_columns(struct lp_cursor content, struct lp_cursor columns[LP_COLUMN_COUNT]) {
    uint64_t count = lp_take_varint(&content), sizes[LP_COLUMN_COUNT] = {0};
    for (uint64_t i = 0; i < count && !content.failed; i++) {
        uint64_t size = lp_take_varint(&content);
        if (i < LP_COLUMN_COUNT)
            sizes[i] = size;
    }
    for (size_t i = 0; i < LP_COLUMN_COUNT; i++)
        columns[i] = lp_take_bytes(&content, sizes[i]);
    return !content.failed;
}

bool lp_decode_events(struct lp_event_decoder *decoder, struct lp_cursor content) {
    LP_VECTOR_EXTEND(&decoder->processes, decoder->catalog->processes.count);
    struct reading reading = {decoder, {.end = content.end}};
    bool is_sound = find_columns(content, reading.in.columns);
    for (struct lp_cursor *operations = &reading.in.columns[LP_COLUMN_OPERATIONS];
         is_sound && lp_cursor_left(operations);) {
        uint8_t operation = *operations->at++;
        is_sound =
            LP_LIKELY(operation <= LP_OP_ANY) ? read_event(&reading, operation) : read_change(&reading, operation);
        if (is_sound && operation <= LP_OP_FREE_OF_LATEST)
            lp_decode_plain_events(&reading.in, &reading.process->blocks[reading.in.pool],
                                   decoder->catalog->stacks.count, decoder->outlet);
    }
    leave_process(&reading);
    lp_outlet_flush(decoder->outlet);
    for (size_t i = 0; i < LP_COLUMN_COUNT; i++)
        is_sound &= !reading.in.columns[i].failed;
    return is_sound;
}
