#include "profiler/analysis/clipper.h"

#include "base/memory.h"
#include "base/units.h"
#include "profiler/analysis/tally_spans.h"

struct open_zone {
    uint64_t start;
    uint32_t zone;
    size_t first_event; /* in its track's */
};

/* Where zones nest. */
struct track {
    uint32_t thread, fiber; /* the thread that had it last */
    LP_VECTOR(struct open_zone) open;
    size_t passed;                     /* how many of the outer ones the profile has been given */
    LP_VECTOR(struct lp_event) events; /* before the period: the beginning of each open zone, and what describes it */
};

struct clip {
    bool has_begun;
    LP_VECTOR(struct track) tracks;
    struct lp_map place_of_track; /* in `tracks`, plus one */
    struct lp_map fiber_of_thread;
    struct lp_tally_spans tally_spans;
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
        LP_VECTOR_EACH (event, &track->events)
            lp_outlet_put(&clipper->outlet,
                          (struct lp_event){time, event->address,
                                            event->kind == LP_EVENT_ZONE_BEGIN ? 0 : event->amount, event->stack,
                                            track->thread, event->kind, event->subject});
        put_fiber(clipper, time, track->thread, 0);
        track->passed = track->open.count;
    }
    LP_MAP_EACH (entry, &clip->fiber_of_thread)
        put_fiber(clipper, time, (uint32_t)entry->key, entry->value);
}

static uint64_t time_within(const struct lp_period *period, struct lp_time_span span) {
    uint64_t end = LP_MIN(span.end, lp_period_limit(period));
    return end - LP_MIN(end, LP_MAX(span.start, period->from.time));
}

static void add_uncertainty(struct lp_clipper *clipper, uint32_t zone, struct lp_zone_uncertainty more) {
    struct lp_profile *profile = clipper->profile;
    if ((more.count || more.self) && lp_selection_has(profile->selection, profile->catalog, clipper->outlet.process))
        lp_zone_profile_add_uncertainty(&profile->zones, zone, more);
}

/* Nothing says when a call spent its time in tallied calls. Its self time takes as much of that as can be to lie within
 * the period, and is short by what may lie outside instead. */
static void doubt_self_time(struct lp_clipper *clipper, uint32_t zone, struct lp_time_span call, uint64_t inner_time) {
    uint64_t within = time_within(clipper->period, call), outside = call.end - LP_MIN(call.end, call.start) - within;
    add_uncertainty(clipper, zone, (struct lp_zone_uncertainty){.self = LP_MIN(inner_time, LP_MIN(within, outside))});
}

/* Puts the beginning or the end of a zone, which happened at `time` or as near to that as the period reaches. */
static void put_zone_edge(struct lp_clipper *clipper, const struct track *track, struct lp_event event, uint64_t time) {
    uint64_t limit = lp_period_limit(clipper->period);
    if (event.time > limit)
        put_fiber(clipper, event.time = limit, event.thread, track->fiber);
    event.amount = event.time - LP_MIN(event.time, LP_MAX(time, clipper->period->from.time));
    lp_outlet_put(&clipper->outlet, event);
}

/* With --min-zone, the news of a zone that began within the period may come after its end. */
static void begin_zone(struct lp_clipper *clipper, const struct clip *clip, struct track *track,
                       const struct lp_event *event) {
    uint64_t start = lp_event_time_ago(event);
    bool is_passed = clip->has_begun && start < lp_period_limit(clipper->period) && track->passed == track->open.count;
    LP_VECTOR_PUSH(&track->open, {start, event->subject, track->events.count});
    track->passed += is_passed;
    if (is_passed)
        put_zone_edge(clipper, track, *event, start);
}

static void end_zone(struct lp_clipper *clipper, struct track *track, const struct lp_event *event) {
    struct open_zone zone = track->open.items[--track->open.count];
    track->events.count = zone.first_event;
    if (track->passed <= track->open.count)
        return;
    track->passed--;
    uint64_t end = lp_event_time_ago(event);
    doubt_self_time(clipper, zone.zone, (struct lp_time_span){zone.start, end}, event->address);
    put_zone_edge(clipper, track, *event, end);
}

static void take_of_zone(struct lp_clipper *clipper, struct clip *clip, const struct lp_event *event) {
    struct track *track = track_of(clip, event->thread);
    if (event->kind == LP_EVENT_ZONE_BEGIN)
        begin_zone(clipper, clip, track, event);
    else if (track->open.count == 0)
        return;
    else if (event->kind == LP_EVENT_ZONE_END)
        end_zone(clipper, track, event);
    else if (track->passed == track->open.count && event->time <= lp_period_limit(clipper->period))
        lp_outlet_put(&clipper->outlet, *event);
    if (!clip->has_begun && event->kind != LP_EVENT_ZONE_END)
        LP_VECTOR_PUSH(&track->events, *event);
}

static void take_tally(struct lp_clipper *clipper, struct clip *clip, struct lp_event tally) {
    const struct lp_period *period = clipper->period;
    struct lp_time_span span = lp_tally_spans_find(&clip->tally_spans, &tally);
    if (!clip->has_begun || span.end <= period->from.time || span.start >= lp_period_limit(period))
        return;
    uint64_t length = span.end - span.start, within = time_within(period, span);
    if (within < length && (tally.stack > 1 || tally.amount != length)) {
        uint64_t total = tally.kind == LP_EVENT_ZONE_TALLY ? tally.amount : 0;
        add_uncertainty(clipper, tally.subject, (struct lp_zone_uncertainty){tally.stack, total, tally.address});
        return;
    }
    if (within < length) { /* one call that fills its span, and so can be cut like any other */
        uint64_t inner_time = length - LP_MIN(length, tally.address);
        doubt_self_time(clipper, tally.subject, span, inner_time);
        tally.amount = within;
        tally.address = within - LP_MIN(within, inner_time);
    }
    tally.time = LP_MIN(tally.time, lp_period_limit(period));
    lp_outlet_put(&clipper->outlet, tally);
}

static void follow_fiber(struct clip *clip, const struct lp_event *event) {
    if (event->subject)
        lp_map_put(&clip->fiber_of_thread, event->thread, event->subject);
    else
        lp_map_remove(&clip->fiber_of_thread, event->thread);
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
        if (event->kind == LP_EVENT_FIBER)
            follow_fiber(clip, event);
        if (lp_event_is_of_zone(event->kind))
            take_of_zone(clipper, clip, event);
        else if (event->kind == LP_EVENT_TALLY_SPAN)
            lp_tally_spans_state(&clip->tally_spans, event);
        else if (lp_event_is_tally(event->kind))
            take_tally(clipper, clip, *event);
        else if (!clip->has_begun)
            take_early(clipper, *event);
        else if (ends_a_span(event->kind))
            put_span(clipper, *event);
        else if (event->time <= limit)
            take_within(clipper, *event);
    }
}

static void forget(struct lp_clipper *clipper, uint32_t process, struct clip *clip) {
    LP_VECTOR_EACH (track, &clip->tracks) {
        LP_VECTOR_DEINIT(&track->open);
        LP_VECTOR_DEINIT(&track->events);
    }
    lp_tally_spans_deinit(&clip->tally_spans);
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
    } else if (!clip->has_begun) {
        begin(clipper, clip);
    }
    lp_outlet_end_process(&clipper->outlet, id);
    forget(clipper, id, clip);
}

void lp_clipper_warn(const struct lp_clipper *clipper, struct lp_catalog *catalog) {
    struct lp_zone_uncertainty uncertain = lp_zone_profile_uncertainty(&clipper->profile->zones);
    if (uncertain.count > 0)
        lp_catalog_warn(catalog, 0, "brief-calls",
                        "the zones' figures are lower bounds: up to %s more call%s below --min-zone may lie in this "
                        "range; widen it, or record with a lower --min-zone",
                        lp_show_count(uncertain.count).text, lp_plural(uncertain.count, "s"));
    else if (uncertain.self > 0)
        lp_catalog_warn(catalog, 0, "brief-calls",
                        "self time is a lower bound for zones that reach beyond this range and hold calls below "
                        "--min-zone");
}

void lp_clipper_init(struct lp_clipper *clipper, struct lp_profile *profile, struct lp_period *period) {
    *clipper = (struct lp_clipper){{take, end_process}, profile, period};
    lp_outlet_add_sink(&clipper->outlet, &profile->sink);
}
