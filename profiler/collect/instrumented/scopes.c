/* Instrumented zones. They share each fiber's stack of calls with the hooked ones, and are paired by their tokens. Each
 * takes the stack pointer of the call around it, so that it ends with that at the latest. */
#include "base/text.h"
#include "profiler/collect/image.h"

enum {
    DEPTH_MAX = 200000,
    SEARCH_DEPTH = 4096, /* or each end without a beginning could take that long */
    RECORD_WORDS = sizeof(struct lp_scope_record) / sizeof(uint64_t),
    PREFETCHED_WORDS = 128 /* the lines come from another core */
};

/* pre: the fiber has room. */
static inline struct lp_open_call *push(struct lp_fiber *fiber, struct lp_frame_totals *totals, uint32_t zone,
                                        uint32_t token, uint64_t time) {
    struct lp_open_call *call = &fiber->calls.items[fiber->calls.count];
    *call = (struct lp_open_call){fiber->calls.count++ ? call[-1].sp : UINT64_MAX, time, .zone = zone, .token = token};
    totals->of_zone.items[zone].open++;
    return call;
}

/* A call within another of its zone adds no time. */
static inline void add_to_totals(struct lp_frame_totals *totals, const struct lp_fiber *fiber, uint64_t time) {
    const struct lp_open_call *call = &fiber->calls.items[fiber->calls.count - 1];
    bool is_inner = LP_UNLIKELY(--totals->of_zone.items[call->zone].open) && lp_call_is_inside_own_zone(fiber, call);
    lp_totals_add(totals, call->zone, is_inner ? 0 : time - call->start);
}

void lp_scope_note_end(struct lp_image *image, const struct lp_fiber *fiber, uint64_t time) {
    add_to_totals(&image->instrumented.totals, fiber, time);
}

static void begin(struct lp_image *image, struct lp_lane *lane, uint32_t zone, uint32_t token, uint32_t stack) {
    struct lp_fiber *fiber = lp_lane_fiber(&lane->calls);
    if (fiber->calls.count >= DEPTH_MAX) {
        image->instrumented.repairs.of[LP_REPAIR_TOO_DEEP]++;
        return;
    }
    image->collection->catalog->recording.records_zones = true;
    LP_VECTOR_RESERVE(&fiber->calls, fiber->calls.count + 1);
    push(fiber, &image->instrumented.totals, zone, token, image->time)->stack = stack;
    if (!image->calls.min_zone)
        lp_calls_show(image, lane);
}

static void end(struct lp_image *image, struct lp_lane *lane, uint32_t token) {
    struct lp_fiber *fiber = lp_lane_fiber(&lane->calls);
    for (size_t depth = fiber->calls.count; depth > 0 && fiber->calls.count - depth < SEARCH_DEPTH; depth--) {
        if (fiber->calls.items[depth - 1].token != token)
            continue;
        image->instrumented.repairs.of[LP_REPAIR_OVERLAP] += fiber->calls.count - depth;
        while (fiber->calls.count >= depth)
            lp_calls_end_innermost(image, lane);
        return;
    }
    image->instrumented.repairs.of[LP_REPAIR_STRAY_END]++;
}

bool lp_read_scope(struct lp_image *image, struct lp_stream *stream, uint8_t kind, uint64_t fields) {
    struct lp_lane *lane = stream->lane;
    uint32_t token = (uint32_t)(fields >> 32), source = (uint16_t)(fields >> 16);
    uint32_t zone = lp_stream_zone(stream, source & LP_SOURCE_ID_MASK);
    if (!token || (kind == LP_RECORD_SCOPE_BEGIN && !zone))
        return false;
    lp_calls_end_interrupt(image, lane);
    if (kind == LP_RECORD_SCOPE_BEGIN)
        begin(image, lane, zone, token, source & LP_SCOPE_HAS_STACK ? lp_stream_stack(stream, (uint16_t)fields) : 0);
    else
        end(image, lane, token);
    lp_lane_fiber(&lane->calls)->last_seen = image->time;
    return true;
}

/* False, with nothing changed, if the record needs more thought. */
static inline bool read_plain(struct lp_frame_totals *totals, const struct lp_stream *stream, struct lp_fiber *fiber,
                              uint8_t kind, uint64_t fields, struct lp_event *event) {
    uint32_t token = (uint32_t)(fields >> 32);
    size_t count = fiber->calls.count;
    if (kind == LP_RECORD_SCOPE_BEGIN) {
        event->kind = LP_EVENT_ZONE_BEGIN;
        event->subject = lp_stream_zone(stream, (uint16_t)(fields >> 16));
        if (LP_UNLIKELY(!token || !event->subject || count == fiber->calls.capacity || count >= DEPTH_MAX))
            return false;
        push(fiber, totals, event->subject, token, event->time);
        return true;
    }
    if (LP_UNLIKELY(kind != LP_RECORD_SCOPE_END || !token || !count || fiber->calls.items[count - 1].token != token))
        return false;
    event->kind = LP_EVENT_ZONE_END;
    add_to_totals(totals, fiber, event->time);
    fiber->calls.count--;
    return true;
}

void lp_read_plain_scopes(struct lp_image *image, struct lp_stream *stream, uint64_t limit) {
    struct lp_lane *lane = stream->lane;
    struct lp_fiber *fiber = lp_lane_fiber(&lane->calls);
    if (image->calls.min_zone || lane->calls.announced != fiber->number)
        return;
    struct lp_outlet *outlet = &image->collection->outlet;
    const struct lp_clock clock = image->collection->clock;
    const uint64_t *start = (const uint64_t *)(stream->ring.chunks + stream->ring.at), *at = start,
                   *stop = start + lp_ring_room(&stream->ring) / sizeof *stop;
    struct lp_event *first = lp_outlet_draft(outlet), *event = first;
    uint64_t time = image->time;
    for (; stop - at >= RECORD_WORDS && event < outlet->events + LP_BATCH_SIZE; at += RECORD_WORDS, event++) {
        __builtin_prefetch(at + PREFETCHED_WORDS);
        uint64_t stamp = __atomic_load_n(at, __ATOMIC_RELAXED), ticks = lp_clock_ticks_of(&clock, stamp);
        *event = (struct lp_event){lp_clock_time_after(&clock, ticks, time), .thread = lane->thread};
        if (ticks > limit || !read_plain(&image->instrumented.totals, stream, fiber, (uint8_t)stamp,
                                         __atomic_load_n(at + 1, __ATOMIC_RELAXED), event))
            break;
        time = event->time;
    }
    lp_ring_skip(&stream->ring, (uint32_t)((size_t)(at - start) * sizeof *start));
    fiber->shown = fiber->calls.count;
    fiber->last_seen = image->time = time;
    image->records += (size_t)(event - first);
    lp_outlet_commit(outlet, (size_t)(event - first));
}

void lp_note_zone_detail(const struct lp_reading_of_note *note) {
    struct lp_image *image = note->image;
    const struct lp_fiber *fiber = lp_lane_fiber(&note->lane->calls);
    if (!fiber->calls.count || !note->values[0] ||
        fiber->calls.items[fiber->calls.count - 1].token != note->values[0]) {
        image->instrumented.repairs.of[LP_REPAIR_STRAY_DETAIL]++;
        return;
    }
    struct lp_event event = {.kind = note->kind == LP_NOTE_ZONE_NAME ? LP_EVENT_ZONE_NAME : LP_EVENT_ZONE_TEXT};
    if (note->kind == LP_NOTE_ZONE_VALUE)
        event = (struct lp_event){0, note->values[2] != 0, note->values[1], .kind = LP_EVENT_ZONE_VALUE};
    else if (note->kind == LP_NOTE_ZONE_COLOUR)
        event = (struct lp_event){.amount = note->values[1] & LP_COLOUR_MAX, .kind = LP_EVENT_ZONE_COLOUR};
    else if (!(event.subject = lp_keep_text(image, note->text)))
        return;
    lp_calls_end_interrupt(image, note->lane);
    lp_calls_describe(image, note->lane, event);
}

/* Tracy tells fibers apart by the addresses of their names. The key is one that no stack's top can be. */
void lp_note_fiber(const struct lp_reading_of_note *note) {
    uint32_t name = note->values[0] ? lp_keep_text(note->image, *note->text ? note->text : "(unnamed)") : 0;
    note->image->collection->catalog->recording.records_zones = true;
    lp_calls_enter_named_fiber(note->image, note->lane,
                               name ? (note->values[0] ^ lp_text_hash(note->text)) | (uint64_t)1 << 63 : 0, name);
}
