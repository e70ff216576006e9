#include "profiler/feed/puffin/slicer.h"

#include "base/memory.h"
#include "base/units.h"
#include "profiler/feed/subject.h"

enum {
    SLICE = 50 * LP_MILLISECOND,
    SCOPES_PER_FRAME_MAX = 1000000,
    DEPTH_MAX = 1000, /* the viewer goes through them by recursion */
    SILENT_SLICES_MAX = 1000
};

/* A thread or a fiber. */
struct lp_puffin_row {
    uint32_t order, process, thread, fiber;
    bool is_of_socket, is_busy;
    uint64_t time;
    LP_VECTOR(struct lp_puffin_scope) scopes;
    LP_VECTOR(size_t) open; /* their places in `scopes` */
    uint64_t too_deep;
    char *name; /* it must stay as it was first sent */
};

static struct lp_puffin_row *switch_row(struct lp_puffin_slicer *slicer, uint32_t process, uint32_t thread,
                                        uint32_t fiber) {
    uint64_t key = lp_pair(fiber, fiber ? process : thread);
    struct lp_puffin_row *row = lp_map_get_pointer(&slicer->row_of_track, key);
    if (!row) {
        lp_map_put_pointer(&slicer->row_of_track, key, row = LP_NEW(struct lp_puffin_row));
        *row = (struct lp_puffin_row){(uint32_t)slicer->rows.count, process, thread, fiber,
                                      slicer->frame.catalog->processes.items[process].is_zone_socket};
        LP_VECTOR_PUSH(&slicer->rows, row);
    }
    lp_map_put_pointer(&slicer->row_of_thread, thread, row);
    return row;
}

static char *name_of(const struct lp_puffin_slicer *slicer, const struct lp_puffin_row *row) {
    const struct lp_catalog *catalog = slicer->frame.catalog;
    const struct lp_thread *thread = &catalog->threads.items[row->thread];
    uint32_t name =
        row->fiber ? (uint32_t)lp_map_get(&slicer->name_of_fiber, lp_pair(row->fiber, row->process)) : thread->name;
    return name ? lp_strdup(lp_catalog_text(catalog, name))
                : lp_format("%s %u", row->fiber ? "fiber" : "thread", row->fiber ? row->fiber : thread->tid);
}

/* Leaves only the open scopes, which begin anew. */
static void cut_row(struct lp_puffin_slicer *slicer, struct lp_puffin_row *row, bool is_wanted) {
    row->time = LP_MAX(row->time, slicer->now[row->is_of_socket]);
    LP_VECTOR_EACH (place, &row->open)
        row->scopes.items[*place].end = row->time;
    if (is_wanted) {
        row->name = row->name ? row->name : name_of(slicer, row);
        lp_puffin_add_row(&slicer->frame, row->order, row->name, row->scopes.items, row->scopes.count);
    }
    row->scopes.count = row->open.count;
    for (size_t depth = 0; depth < row->open.count; depth++) {
        row->scopes.items[depth] = row->scopes.items[row->open.items[depth]];
        row->scopes.items[depth].start = row->time;
        row->open.items[depth] = depth;
    }
    row->is_busy = row->open.count > 0;
}

static void cut(struct lp_puffin_slicer *slicer) {
    size_t kept = 0;
    LP_VECTOR_EACH (row, &slicer->busy_rows) {
        cut_row(slicer, *row, slicer->has_begun);
        if ((*row)->is_busy)
            slicer->busy_rows.items[kept++] = *row;
    }
    slicer->busy_rows.count = kept;
    slicer->scope_count = 0;
    struct lp_buffer bytes = {0};
    lp_puffin_finish_frame(&slicer->frame, &bytes);
    if (bytes.size > 0)
        slicer->write(slicer->context, &bytes);
    slicer->frames_written += bytes.size > 0;
    lp_buffer_deinit(&bytes);
}

/* puffin never sorts, and wants each scope within the one around it. */
static uint64_t time_on(struct lp_puffin_row *row, const struct lp_event *event) {
    return row->time = LP_MAX(row->time, lp_event_time_ago(event));
}

static void begin(struct lp_puffin_slicer *slicer, struct lp_puffin_row *row, const struct lp_event *event) {
    if (row->open.count == DEPTH_MAX) {
        row->too_deep++;
        return;
    }
    if (slicer->scope_count++ == SCOPES_PER_FRAME_MAX)
        cut(slicer);
    if (!row->is_busy)
        LP_VECTOR_PUSH(&slicer->busy_rows, row);
    row->is_busy = true;
    row->time = LP_MAX(row->time, slicer->has_begun ? slicer->options->from : 0);
    LP_VECTOR_PUSH(&row->scopes, {time_on(row, event), .zone = event->subject, (uint32_t)row->open.count});
    LP_VECTOR_PUSH(&row->open, row->scopes.count - 1);
}

static void take_zone_event(struct lp_puffin_slicer *slicer, struct lp_puffin_row *row, const struct lp_event *event) {
    if (event->kind == LP_EVENT_ZONE_BEGIN) {
        begin(slicer, row, event);
        return;
    }
    if (row->too_deep > 0 || row->open.count == 0) {
        row->too_deep -= row->too_deep > 0 && event->kind == LP_EVENT_ZONE_END;
        return;
    }
    struct lp_puffin_scope *scope = &row->scopes.items[row->open.items[row->open.count - 1]];
    if (event->kind == LP_EVENT_ZONE_END) {
        scope->end = time_on(row, event);
        row->open.count--;
    } else if (event->kind == LP_EVENT_ZONE_VALUE) {
        scope->value = event->amount;
        scope->has_value = true;
        scope->value_is_unsigned = event->address;
    } else if (event->kind == LP_EVENT_ZONE_NAME || event->kind == LP_EVENT_ZONE_TEXT) {
        *(event->kind == LP_EVENT_ZONE_NAME ? &scope->name : &scope->text) = event->subject;
    }
}

static void cut_at(struct lp_puffin_slicer *slicer, bool is_of_socket, uint64_t time) {
    slicer->now[is_of_socket] = LP_MAX(slicer->now[is_of_socket], time);
    cut(slicer);
}

/* Makes the cuts that come before this time. After a very long silence, one slice takes the rest of it. */
static void advance(struct lp_puffin_slicer *slicer, bool is_of_socket, uint64_t time) {
    const struct lp_feed_options *options = slicer->options;
    if (!slicer->has_begun && time >= options->from) {
        cut_at(slicer, is_of_socket, options->from);
        slicer->has_begun = true;
        slicer->frame.index = 0;
        slicer->slice_end = options->from + SLICE;
    }
    slicer->is_over |= time > options->to;
    time = LP_MIN(time, options->to);
    for (size_t count = 0; slicer->has_begun && !slicer->has_frames && time >= slicer->slice_end; count++) {
        if (count == SILENT_SLICES_MAX || slicer->busy_rows.count == 0)
            slicer->slice_end = time - (time - slicer->slice_end) % SLICE;
        cut_at(slicer, is_of_socket, slicer->slice_end);
        slicer->has_frames = __builtin_add_overflow(slicer->slice_end, SLICE, &slicer->slice_end);
    }
    slicer->now[is_of_socket] = LP_MAX(slicer->now[is_of_socket], time);
}

static void take_event(struct lp_puffin_slicer *slicer, uint32_t process, const struct lp_event *event) {
    if (lp_event_is_of_zone(event->kind)) {
        struct lp_puffin_row *row = lp_map_get_pointer(&slicer->row_of_thread, event->thread);
        take_zone_event(slicer, row ? row : switch_row(slicer, process, event->thread, 0), event);
    } else if (event->kind == LP_EVENT_FIBER) {
        switch_row(slicer, process, event->thread, event->subject);
    } else if (event->kind == LP_EVENT_FIBER_NAME && event->subject) {
        lp_map_put(&slicer->name_of_fiber, lp_pair((uint32_t)event->amount, process), event->subject);
    } else if (event->kind == LP_EVENT_FRAME && !event->subject) {
        slicer->has_frames = true;
        cut(slicer);
    }
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_puffin_slicer *slicer = (struct lp_puffin_slicer *)sink;
    const struct lp_catalog *catalog = slicer->frame.catalog;
    bool is_of_socket = catalog->processes.items[process].is_zone_socket;
    if (lp_process_succeeds(catalog, process, slicer->process) &&
        lp_selection_has(&slicer->options->selection, catalog, process))
        slicer->process = process;
    if (process != slicer->process && !is_of_socket)
        return;
    slicer->has_frames |= catalog->processes.items[process].has_frames;
    for (const struct lp_event *event = events; event < events + count && !slicer->is_over; event++) {
        advance(slicer, is_of_socket, event->time);
        if (!slicer->is_over)
            take_event(slicer, process, event);
    }
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_puffin_slicer *slicer = (struct lp_puffin_slicer *)sink;
    const struct lp_catalog *catalog = slicer->frame.catalog;
    slicer->is_over |= process == slicer->process && catalog->processes.items[process].ending != LP_ENDING_EXEC &&
                       !catalog->recording.has_zone_socket;
}

void lp_puffin_slicer_init(struct lp_puffin_slicer *slicer, const struct lp_catalog *catalog,
                           const struct lp_feed_options *options, void (*write)(void *, const struct lp_buffer *),
                           void *context) {
    *slicer = (struct lp_puffin_slicer){{take, end_process}, options, write, context, .frame = {catalog}};
}

void lp_puffin_slicer_finish(struct lp_puffin_slicer *slicer) {
    cut(slicer);
    slicer->is_over = true;
}

void lp_puffin_slicer_deinit(struct lp_puffin_slicer *slicer) {
    LP_VECTOR_EACH (row, &slicer->rows) {
        LP_VECTOR_DEINIT(&(*row)->scopes);
        LP_VECTOR_DEINIT(&(*row)->open);
        free((*row)->name);
        free(*row);
    }
    LP_VECTOR_DEINIT(&slicer->rows);
    LP_VECTOR_DEINIT(&slicer->busy_rows);
    lp_map_deinit(&slicer->row_of_track);
    lp_map_deinit(&slicer->row_of_thread);
    lp_map_deinit(&slicer->name_of_fiber);
    lp_puffin_frame_deinit(&slicer->frame);
}
