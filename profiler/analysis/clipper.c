#include "profiler/analysis/clipper.h"

#include "base/memory.h"

/* Where zones nest. */
struct track {
    uint32_t thread, fiber;          /* the thread that had it last */
    LP_VECTOR(struct lp_event) open; /* the beginning of each open zone, and what describes it */
};

struct clip {
    bool has_begun;
    LP_VECTOR(struct track) tracks;
    struct lp_map place_of_track; /* in `tracks`, plus one */
    struct lp_map fiber_of_thread;
};

static struct clip *clip_of(struct lp_clipper *clipper, uint32_t process) {
    struct clip *clip = lp_map_get_pointer(&clipper->clip_of_process, process);
    if (!clip)
        lp_map_put_pointer(&clipper->clip_of_process, process, clip = LP_NEW(struct clip));
    lp_period_find_marks(clipper->period, clipper->profile->catalog);
    lp_outlet_switch(&clipper->outlet, process);
    return clip;
}

static struct track *track_of(struct clip *clip, uint32_t thread) {
    uint32_t fiber = (uint32_t)lp_map_get(&clip->fiber_of_thread, thread);
    uint64_t key = lp_track_key(thread, fiber), place = lp_map_get(&clip->place_of_track, key);
    if (!place) {
        LP_VECTOR_PUSH(&clip->tracks, {.fiber = fiber});
        lp_map_put(&clip->place_of_track, key, place = clip->tracks.count);
    }
    clip->tracks.items[place - 1].thread = thread;
    return &clip->tracks.items[place - 1];
}

static void follow_zones(struct clip *clip, const struct lp_event *event) {
    if (event->kind == LP_EVENT_FIBER && event->subject) {
        lp_map_put(&clip->fiber_of_thread, event->thread, event->subject);
    } else if (event->kind == LP_EVENT_FIBER) {
        lp_map_remove(&clip->fiber_of_thread, event->thread);
    } else if (event->kind == LP_EVENT_ZONE_END) {
        struct track *track = track_of(clip, event->thread);
        while (track->open.count > 0 && track->open.items[--track->open.count].kind != LP_EVENT_ZONE_BEGIN)
            continue;
    } else if (lp_event_is_of_zone(event->kind)) {
        struct track *track = track_of(clip, event->thread);
        LP_VECTOR_PUSH(&track->open, *event);
    }
}

static void put_fiber(struct lp_clipper *clipper, uint64_t time, uint32_t thread, uint64_t fiber) {
    lp_outlet_put(&clipper->outlet, (struct lp_event){time, .thread = thread, LP_EVENT_FIBER, (uint32_t)fiber});
}

static void begin(struct lp_clipper *clipper, struct clip *clip) {
    uint64_t time = clipper->period->from.time;
    clip->has_begun = true;
    lp_outlet_flush(&clipper->outlet);
    lp_profile_begin_period(clipper->profile, clipper->outlet.process);
    LP_VECTOR_EACH (track, &clip->tracks) {
        put_fiber(clipper, time, track->thread, track->fiber);
        LP_VECTOR_EACH (event, &track->open)
            lp_outlet_put(&clipper->outlet,
                          (struct lp_event){time, event->address,
                                            event->kind == LP_EVENT_ZONE_BEGIN ? 0 : event->amount, event->stack,
                                            track->thread, event->kind, event->subject});
        put_fiber(clipper, time, track->thread, 0);
    }
    LP_MAP_EACH (entry, &clip->fiber_of_thread)
        put_fiber(clipper, time, (uint32_t)entry->key, entry->value);
}

static void end_zones(struct lp_clipper *clipper, const struct clip *clip, uint64_t time) {
    LP_VECTOR_EACH (track, &clip->tracks) {
        put_fiber(clipper, time, track->thread, track->fiber);
        LP_VECTOR_EACH (event, &track->open)
            if (event->kind == LP_EVENT_ZONE_BEGIN)
                lp_outlet_put(&clipper->outlet, (struct lp_event){time, .thread = track->thread, LP_EVENT_ZONE_END});
    }
}

static bool ends_a_span(uint8_t kind) {
    return kind == LP_EVENT_LOCK_WAIT || kind == LP_EVENT_LOCK_RELEASE || kind == LP_EVENT_LOCK_BLAME ||
           kind == LP_EVENT_FRAME_SPAN;
}

/* The waits of one blame are taken to be equally long. */
static void put_span(struct lp_clipper *clipper, struct lp_event event) {
    uint64_t count = event.kind == LP_EVENT_LOCK_BLAME ? LP_MAX(event.address, 1) : 1;
    uint64_t true_start = event.time - LP_MIN(event.time, event.amount / count);
    uint64_t start = LP_MAX(true_start, clipper->period->from.time),
             end = LP_MIN(event.time, lp_period_limit(clipper->period));
    if (start > end)
        return;
    if (start != true_start || end != event.time)
        event.amount = (end - start) * count;
    event.time = end;
    lp_outlet_put(&clipper->outlet, event);
}

static void take_early(struct lp_clipper *clipper, struct lp_event event) {
    if (event.kind == LP_EVENT_ALLOCATION)
        event.kind = LP_EVENT_REMAINDER;
    if (lp_event_is_of_block(event.kind) || lp_event_is_declaration(event.kind))
        lp_outlet_put(&clipper->outlet, event);
}

static void take_within(struct lp_clipper *clipper, struct lp_event event) {
    uint64_t from = clipper->period->from.time;
    if (event.kind == LP_EVENT_ZONE_BEGIN)
        event.amount = LP_MIN(event.amount, event.time - from);
    /* Time that no sample saw is reported at the end, whenever it was spent. */
    if (event.kind != LP_EVENT_CPU_TIME || event.stack != LP_MARKER_UNSAMPLED ||
        clipper->profile->catalog->processes.items[clipper->outlet.process].start_time >= from)
        lp_outlet_put(&clipper->outlet, event);
    if (lp_event_has_bytes(event.kind))
        lp_outlet_flush(&clipper->outlet);
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_clipper *clipper = (struct lp_clipper *)sink;
    struct clip *clip = clip_of(clipper, process);
    uint64_t from = clipper->period->from.time, limit = lp_period_limit(clipper->period);
    for (const struct lp_event *event = events; event < events + count; event++) {
        if (!clip->has_begun && event->time > from)
            begin(clipper, clip);
        if (event->time <= limit)
            follow_zones(clip, event);
        if (!clip->has_begun)
            take_early(clipper, *event);
        else if (ends_a_span(event->kind))
            put_span(clipper, *event);
        else if (event->time <= limit)
            take_within(clipper, *event);
    }
}

static void forget(struct lp_clipper *clipper, uint32_t process, struct clip *clip) {
    LP_VECTOR_EACH (track, &clip->tracks)
        LP_VECTOR_DEINIT(&track->open);
    LP_VECTOR_DEINIT(&clip->tracks);
    lp_map_deinit(&clip->place_of_track);
    lp_map_deinit(&clip->fiber_of_thread);
    free(clip);
    lp_map_remove(&clipper->clip_of_process, process);
    if (clipper->clip_of_process.count == 0)
        lp_map_deinit(&clipper->clip_of_process);
}

static void end_process(struct lp_sink *sink, uint32_t id) {
    struct lp_clipper *clipper = (struct lp_clipper *)sink;
    struct clip *clip = clip_of(clipper, id);
    const struct lp_process *process = &clipper->profile->catalog->processes.items[id];
    uint64_t limit = lp_period_limit(clipper->period);
    if (process->start_time > limit || (process->end_time && process->end_time <= clipper->period->from.time)) {
        lp_outlet_flush(&clipper->outlet);
        lp_profile_leave_out(clipper->profile, id);
    } else {
        if (!clip->has_begun)
            begin(clipper, clip);
        end_zones(clipper, clip, limit); /* the source has ended them if the process ends before that */
    }
    lp_outlet_end_process(&clipper->outlet, id);
    forget(clipper, id, clip);
}

void lp_clipper_init(struct lp_clipper *clipper, struct lp_profile *profile, struct lp_period *period) {
    *clipper = (struct lp_clipper){{take, end_process}, profile, period};
    lp_outlet_add_sink(&clipper->outlet, &profile->sink);
}
