/* Turns the records of instrumented code into events. A program can get its calls wrong, so what breaks the event model
 * is repaired, counted, and reported when the image ends.
 * Ownership: each part is empty when zeroed, and owns its storage. Context: the collector's thread; the outlet is
 * switched to the image. */
#pragma once

#include "base/buffer.h"
#include "profiler/collect/instrumented/repairs.h"
#include "profiler/event/event.h"
#include "wire/instrumentation.h"

struct lp_fiber;
struct lp_image;
struct lp_lane;
struct lp_stream;
struct lp_mailbox;

struct lp_zone_total {
    uint64_t count, time;
    uint32_t zone;
    uint32_t open; /* how many calls are, on all threads */
};

/* For limpet.h's overlay. */
struct lp_frame_totals {
    LP_VECTOR(struct lp_zone_total) of_zone; /* in the frame that is going on */
    LP_VECTOR(uint32_t) ended_zones;         /* those of which a call has ended in it */
    LP_VECTOR(struct lp_zone_total) latest;
};

struct lp_image_instrumented {
    struct lp_repairs repairs;
    bool was_turned_off;
    struct lp_frame_totals totals;
    struct lp_map start_of_frame; /* by the name of a series with gaps; plus one */
    struct lp_map lock_of_handle, gpu_of_number;
};

struct lp_lane_instrumented {
    struct lp_buffer pixels;
    uint64_t wanted_lock; /* the announced one that the thread is about to take, or 0 */
};

/* A note, with what its ids stand for. */
struct lp_reading_of_note {
    struct lp_image *image;
    struct lp_lane *lane;
    enum lp_note_kind kind;
    const uint64_t *values;
    const char *text; /* with a NUL behind it */
    size_t size;
    uint32_t zone, stack; /* or 0 */
    bool is_muted;
};

/* Each takes a record, and is false if that makes no sense. */
bool lp_read_source(struct lp_image *image, struct lp_stream *stream, const struct lp_source_record *record);
bool lp_read_note(struct lp_image *image, struct lp_stream *stream, const struct lp_note_record *record);
bool lp_read_scope(struct lp_image *image, struct lp_stream *stream, uint8_t kind, uint64_t fields);

/* Reads on for as long as there are only zones that need nothing else, up to the ticks of `limit`. */
void lp_read_plain_scopes(struct lp_image *image, struct lp_stream *stream, uint64_t limit);

void lp_instrumented_end_thread(struct lp_image *image, struct lp_lane *lane);
void lp_instrumented_finish(struct lp_image *image);
void lp_instrumented_deinit(struct lp_image_instrumented *instrumented);

/* The rest is shared within this folder. */

/* An end without a beginning is no fault of the program's if that may have gone unrecorded. */
void lp_count_stray_end(struct lp_image *image, enum lp_repair repair);

/* A string of the catalog; 0, and counted, once that holds too many. */
uint32_t lp_keep_text(struct lp_image *image, const char *text);

/* For an event whose `address` and `amount` are to be these bytes. */
void lp_emit_with_bytes(const struct lp_reading_of_note *note, struct lp_event event, const void *bytes, size_t size);

/* scopes.c. The first is for calls.c, when the innermost call of the fiber ends and is a scope. */
void lp_scope_note_end(struct lp_image *image, const struct lp_fiber *fiber, uint64_t time);
void lp_note_zone_detail(const struct lp_reading_of_note *note);
void lp_note_fiber(const struct lp_reading_of_note *note);

/* frames.c */
void lp_note_frame(const struct lp_reading_of_note *note);
void lp_note_frame_edge(const struct lp_reading_of_note *note);
void lp_note_image(const struct lp_reading_of_note *note);
void lp_end_frame(struct lp_image *image, const struct lp_lane *lane); /* of the main series */
void lp_answer_totals(struct lp_image *image, struct lp_mailbox *mailbox, uint32_t serial);

/* pre: `of_zone` reaches to the zone. */
static inline void lp_totals_add(struct lp_frame_totals *totals, uint32_t zone, uint64_t time) {
    struct lp_zone_total *total = &totals->of_zone.items[zone];
    if (LP_UNLIKELY(total->count++ == 0))
        LP_VECTOR_PUSH(&totals->ended_zones, zone);
    total->time += time;
}

/* pools.c */
void lp_note_block(const struct lp_reading_of_note *note);

/* announced_locks.c */
void lp_note_lock(const struct lp_reading_of_note *note);
void lp_announced_locks_leave(struct lp_image *image, struct lp_lane *lane);
void lp_announced_locks_deinit(struct lp_map *lock_of_handle);

/* gpu.c */
void lp_note_gpu(const struct lp_reading_of_note *note);
void lp_gpus_finish(struct lp_image *image);
void lp_gpus_deinit(struct lp_map *gpu_of_number);
