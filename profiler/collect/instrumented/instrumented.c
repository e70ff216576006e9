/* Hands each note to the file that knows its kind, and deals with the simple ones. */
#include <string.h>

#include "profiler/collect/image.h"

void lp_count_stray_end(struct lp_image *image, enum lp_repair repair) {
    bool has_gap = image->instrumented.was_turned_off || image->collection->has_paused || image->identity.forked_from ||
                   image->identity.is_attached;
    image->instrumented.repairs.of[repair] += !has_gap;
}

uint32_t lp_keep_text(struct lp_image *image, const char *text) {
    uint32_t string;
    image->instrumented.repairs.of[LP_REPAIR_NO_TEXT] +=
        !lp_sources_keep_text(&image->collection->sources, image->collection->catalog, text, &string);
    return string;
}

void lp_emit_with_bytes(const struct lp_reading_of_note *note, struct lp_event event, const void *bytes, size_t size) {
    event.address = (uintptr_t)bytes;
    event.amount = size;
    lp_image_emit(note->image, note->lane, event);
    lp_outlet_flush(&note->image->collection->outlet);
}

bool lp_read_source(struct lp_image *image, struct lp_stream *stream, const struct lp_source_record *record) {
    const char *texts[3], *at = record->texts, *end = (const char *)record + record->record.size;
    for (size_t i = 0; i < LP_COUNT(texts); at += strlen(texts[i++]) + 1)
        if ((texts[i] = at) >= end)
            return false;
    if (record->record.detail > LP_SOURCE_ID_MASK)
        return false;
    struct lp_collection *collection = image->collection;
    uint32_t zone = lp_source_zone(&collection->sources, collection->catalog,
                                   (struct lp_source){texts[0], texts[1], texts[2], record->line, record->colour});
    LP_VECTOR_EXTEND(&stream->zones, (size_t)record->record.detail + 1);
    stream->zones.items[record->record.detail] = zone;
    LP_VECTOR_EXTEND(&image->instrumented.totals.of_zone, (size_t)zone + 1);
    return true;
}

static void emit_named(const struct lp_reading_of_note *note, struct lp_event event) {
    if ((event.subject = lp_keep_text(note->image, *note->text ? note->text : "(unnamed)")))
        lp_image_emit(note->image, note->lane, event);
}

static void note_plot(const struct lp_reading_of_note *note) {
    struct lp_event event = {.amount = note->values[0], .kind = LP_EVENT_PLOT};
    if (__builtin_isfinite(lp_plotted_value(&event)))
        emit_named(note, event);
    else
        note->image->instrumented.repairs.of[LP_REPAIR_PLOT]++;
}

static void note_plot_style(const struct lp_reading_of_note *note) {
    uint64_t unit = note->values[0] < LP_PLOT_UNIT_COUNT ? note->values[0] : LP_PLOT_OF_NUMBERS;
    uint64_t flags = (note->values[1] & 1 ? LP_PLOT_HAS_STEPS : 0) | (note->values[1] & 2 ? LP_PLOT_IS_FILLED : 0);
    emit_named(note, (struct lp_event){0, note->values[2] & LP_COLOUR_MAX, unit | flags, .kind = LP_EVENT_PLOT_STYLE});
}

static void note_message(const struct lp_reading_of_note *note) {
    int64_t severity = LP_MAX(LP_MIN((int64_t)note->values[0], LP_SEVERITY_COUNT - 1), 0);
    uint32_t subject = (uint32_t)severity << LP_COLOUR_BITS | (uint32_t)(note->values[1] & LP_COLOUR_MAX);
    lp_emit_with_bytes(note, (struct lp_event){.stack = note->stack, .kind = LP_EVENT_MESSAGE, subject}, note->text,
                       strlen(note->text));
}

static void note_app_info(const struct lp_reading_of_note *note) {
    if (*note->text)
        emit_named(note, (struct lp_event){.kind = LP_EVENT_APP_INFO});
}

static void note_thread_name(const struct lp_reading_of_note *note) {
    uint32_t name = lp_keep_text(note->image, note->text);
    if (name)
        lp_catalog_edit_thread(note->image->collection->catalog, note->lane->thread)->name = name;
}

/* No frame reaches over the gap. */
static void note_switch(const struct lp_reading_of_note *note) {
    note->image->instrumented.was_turned_off = true;
    lp_image_emit(note->image, note->lane,
                  (struct lp_event){.amount = true, .kind = note->values[0] ? LP_EVENT_RESUME : LP_EVENT_PAUSE});
}

typedef void note_reader(const struct lp_reading_of_note *);

static note_reader *reader_of(enum lp_note_kind kind) {
    static note_reader *const readers[LP_NOTE_GPU_CONTEXT] = {
        [LP_NOTE_FRAME] = lp_note_frame,
        [LP_NOTE_FRAME_BEGIN] = lp_note_frame_edge,
        [LP_NOTE_FRAME_END] = lp_note_frame_edge,
        [LP_NOTE_IMAGE] = lp_note_image,
        [LP_NOTE_PLOT] = note_plot,
        [LP_NOTE_PLOT_STYLE] = note_plot_style,
        [LP_NOTE_MESSAGE] = note_message,
        [LP_NOTE_APP_INFO] = note_app_info,
        [LP_NOTE_ALLOCATE] = lp_note_block,
        [LP_NOTE_FREE] = lp_note_block,
        [LP_NOTE_DISCARD] = lp_note_block,
        [LP_NOTE_ZONE_VALUE] = lp_note_zone_detail,
        [LP_NOTE_ZONE_COLOUR] = lp_note_zone_detail,
        [LP_NOTE_ZONE_NAME] = lp_note_zone_detail,
        [LP_NOTE_ZONE_TEXT] = lp_note_zone_detail,
        [LP_NOTE_THREAD_NAME] = note_thread_name,
        [LP_NOTE_FIBER] = lp_note_fiber,
        [LP_NOTE_SWITCH] = note_switch,
        [LP_NOTE_LOCK_WANT] = lp_note_lock,
        [LP_NOTE_LOCK_TAKE] = lp_note_lock,
        [LP_NOTE_LOCK_MARK] = lp_note_lock,
        [LP_NOTE_LOCK_RELEASE] = lp_note_lock,
        [LP_NOTE_LOCK_NAME] = lp_note_lock,
        [LP_NOTE_LOCK_END] = lp_note_lock,
    };
    return kind < LP_COUNT(readers) ? readers[kind] : lp_note_gpu;
}

bool lp_read_note(struct lp_image *image, struct lp_stream *stream, const struct lp_note_record *record) {
    uint32_t zone = record->has_source ? lp_stream_zone(stream, record->source) : 0;
    if (record->record.detail >= LP_NOTE_KIND_COUNT || (record->has_source && !zone))
        return false;
    struct lp_reading_of_note note = {image,
                                      stream->lane,
                                      record->record.detail,
                                      record->values,
                                      record->text,
                                      record->record.size - sizeof *record,
                                      zone,
                                      record->has_stack ? lp_stream_stack(stream, record->stack) : 0,
                                      record->is_muted || image->collection->is_paused};
    if (!note.is_muted || note.kind >= LP_NOTE_FIRST_ALWAYS_SENT)
        reader_of(note.kind)(&note);
    return true;
}

void lp_instrumented_end_thread(struct lp_image *image, struct lp_lane *lane) {
    lp_announced_locks_leave(image, lane);
    lp_buffer_deinit(&lane->instrumented.pixels);
}

void lp_instrumented_finish(struct lp_image *image) {
    struct lp_image_instrumented *instrumented = &image->instrumented;
    struct lp_catalog *catalog = image->collection->catalog;
    lp_gpus_finish(image);
    instrumented->repairs.of[LP_REPAIR_FRAME] += instrumented->start_of_frame.count;
    /* What is under way when the recording ends is no fault of the program's. */
    if (catalog->processes.items[image->process].ending == LP_ENDING_STILL_RUNNING) {
        instrumented->repairs.of[LP_REPAIR_LEFT_OPEN] = 0;
        instrumented->repairs.of[LP_REPAIR_FRAME] -= instrumented->start_of_frame.count;
    }
    lp_repairs_report(&instrumented->repairs, catalog, image->process);
}

void lp_instrumented_deinit(struct lp_image_instrumented *instrumented) {
    LP_VECTOR_DEINIT(&instrumented->totals.of_zone);
    LP_VECTOR_DEINIT(&instrumented->totals.ended_zones);
    LP_VECTOR_DEINIT(&instrumented->totals.latest);
    lp_map_deinit(&instrumented->start_of_frame);
    lp_announced_locks_deinit(&instrumented->lock_of_handle);
    lp_gpus_deinit(&instrumented->gpu_of_number);
}
