#include "profiler/collect/calls/brief_calls.h"

#include "base/units.h"
#include "profiler/collect/image.h"
#include "profiler/event/duration_class.h"

enum {
    SHORTEST_BATCH = 10 * LP_MILLISECOND,
    LONGEST_BATCH = 500 * LP_MILLISECOND,
    LONGEST_FRAME_AWAITED = 100 * LP_MILLISECOND,

    /* Batches end sooner than they must while a process has emitted fewer tallies than this, of some 6 bytes each. */
    TALLIES_AT_START = 2000,
    TALLIES_PER_MILLISECOND = 1
};

struct sums {
    uint64_t time, self_time;
    uint32_t count;
};

struct lp_call_tally {
    uint32_t zone;
    bool is_inner;
    struct sums in[LP_TALLY_BATCH_COUNT];
};

void lp_brief_calls_deinit(struct lp_brief_calls *brief) {
    LP_VECTOR_DEINIT(&brief->tallies);
    lp_map_deinit(&brief->place_of_tally);
    for (size_t id = 0; id < LP_TALLY_BATCH_COUNT; id++)
        LP_VECTOR_DEINIT(&brief->batches[id].places);
    LP_VECTOR_DEINIT(&brief->straddling);
    LP_VECTOR_DEINIT(&brief->longest);
}

static void emit_span(struct lp_image *image, uint64_t start, uint64_t end) {
    lp_image_emit(image, image->lanes.items[0],
                  (struct lp_event){.kind = LP_EVENT_TALLY_SPAN, .amount = end - start, .address = image->time - end});
}

static void emit_tally(struct lp_image *image, uint32_t zone, bool is_inner, struct sums sums) {
    image->calls.brief.tallies_emitted++;
    lp_image_emit(image, image->lanes.items[0],
                  (struct lp_event){.kind = is_inner ? LP_EVENT_INNER_TALLY : LP_EVENT_ZONE_TALLY,
                                    .subject = zone,
                                    .stack = sums.count,
                                    .amount = sums.time,
                                    .address = sums.self_time});
}

static struct sums sums_of(const struct lp_brief_call *call) {
    return (struct sums){call->end - call->start, call->self_time, 1};
}

static void emit_alone(struct lp_image *image, const struct lp_brief_call *call) {
    emit_span(image, call->start, call->end);
    emit_tally(image, call->zone, call->is_inner, sums_of(call));
}

static void emit_batch(struct lp_image *image, enum lp_tally_batch_id id) {
    struct lp_brief_calls *brief = &image->calls.brief;
    struct lp_tally_batch *batch = &brief->batches[id];
    if (batch->places.count > 0)
        emit_span(image, batch->start, batch->end);
    LP_VECTOR_EACH (place, &batch->places) {
        struct lp_call_tally *tally = &brief->tallies.items[*place];
        emit_tally(image, tally->zone, tally->is_inner, tally->in[id]);
        tally->in[id] = (struct sums){0};
    }
    batch->places.count = 0;
}

void lp_brief_calls_flush(struct lp_image *image) {
    struct lp_brief_calls *brief = &image->calls.brief;
    emit_batch(image, LP_EARLIER_FRAMES);
    LP_VECTOR_EACH (call, &brief->straddling)
        emit_alone(image, call);
    brief->straddling.count = 0;
    emit_batch(image, LP_CURRENT_FRAME);
    brief->flushed_at = image->time;
}

static uint32_t place_of(struct lp_brief_calls *brief, const struct lp_brief_call *call) {
    uint64_t key = lp_pair(call->zone, lp_duration_class(call->end - call->start) << 1 | call->is_inner);
    uint64_t place = lp_map_get(&brief->place_of_tally, key);
    if (!place) {
        LP_VECTOR_PUSH(&brief->tallies, {.zone = call->zone, .is_inner = call->is_inner});
        lp_map_put(&brief->place_of_tally, key, place = brief->tallies.count);
    }
    return (uint32_t)place - 1;
}

/* The calls lie between `start` and `end`. */
static inline void add_to_batch(struct lp_brief_calls *brief, enum lp_tally_batch_id id, uint32_t place,
                                struct sums more, uint64_t start, uint64_t end) {
    struct lp_tally_batch *batch = &brief->batches[id];
    struct sums *sums = &brief->tallies.items[place].in[id];
    batch->start = batch->places.count > 0 ? LP_MIN(batch->start, start) : start;
    batch->end = batch->places.count > 0 ? LP_MAX(batch->end, end) : end;
    if (sums->count == 0)
        LP_VECTOR_PUSH(&batch->places, place);
    *sums = (struct sums){sums->time + more.time, sums->self_time + more.self_time, sums->count + more.count};
}

void lp_brief_calls_add(struct lp_image *image, struct lp_brief_call call) {
    struct lp_brief_calls *brief = &image->calls.brief;
    LP_VECTOR_EXTEND(&brief->longest, (size_t)call.zone + 1);
    uint64_t *longest = &brief->longest.items[call.zone];
    /* Alone, the longest call keeps the maximum exact, and one that straddles two batches can be cut between them. */
    if (call.end - call.start > *longest || call.start < brief->flushed_at) {
        *longest = LP_MAX(*longest, call.end - call.start);
        emit_alone(image, &call);
    } else if (call.start < brief->frame_start) {
        LP_VECTOR_PUSH(&brief->straddling, call);
    } else {
        add_to_batch(brief, LP_CURRENT_FRAME, place_of(brief, &call), sums_of(&call), call.start, call.end);
    }
}

static void add_frame_to_earlier_ones(struct lp_brief_calls *brief) {
    struct lp_tally_batch *frame = &brief->batches[LP_CURRENT_FRAME];
    LP_VECTOR_EACH (place, &frame->places) {
        struct sums *sums = &brief->tallies.items[*place].in[LP_CURRENT_FRAME];
        add_to_batch(brief, LP_EARLIER_FRAMES, *place, *sums, frame->start, frame->end);
        *sums = (struct sums){0};
    }
    LP_VECTOR_EACH (call, &brief->straddling)
        add_to_batch(brief, LP_EARLIER_FRAMES, place_of(brief, call), sums_of(call), call->start, call->end);
    frame->places.count = brief->straddling.count = 0;
}

static bool can_afford_flush(const struct lp_image *image) {
    const struct lp_brief_calls *brief = &image->calls.brief;
    uint64_t age = image->time - image->collection->catalog->processes.items[image->process].start_time;
    size_t pending = brief->batches[LP_EARLIER_FRAMES].places.count + brief->batches[LP_CURRENT_FRAME].places.count +
                     brief->straddling.count;
    return brief->tallies_emitted + pending <= TALLIES_AT_START + age / LP_MILLISECOND * TALLIES_PER_MILLISECOND;
}

/* Returns whether the frame is among the slowest so far. */
static bool rank_frame(struct lp_brief_calls *brief, uint64_t length) {
    uint64_t *least = brief->slowest_frames;
    for (size_t i = 1; i < LP_COUNT(brief->slowest_frames); i++)
        least = brief->slowest_frames[i] < *least ? &brief->slowest_frames[i] : least;
    if (length <= *least)
        return false;
    *least = length;
    return true;
}

void lp_brief_calls_end_frame(struct lp_image *image) {
    struct lp_brief_calls *brief = &image->calls.brief;
    if (!image->calls.min_zone)
        return;
    if (rank_frame(brief, image->time - brief->frame_start) || can_afford_flush(image))
        lp_brief_calls_flush(image);
    else
        add_frame_to_earlier_ones(brief);
    brief->frame_start = image->time;
}

void lp_brief_calls_catch_up(struct lp_image *image) {
    const struct lp_brief_calls *brief = &image->calls.brief;
    uint64_t length = image->time - brief->flushed_at;
    bool awaits_frame = brief->frame_start && image->time - brief->frame_start < LONGEST_FRAME_AWAITED;
    if (length >= LONGEST_BATCH || (length >= SHORTEST_BATCH && !awaits_frame && can_afford_flush(image)))
        lp_brief_calls_flush(image);
}
