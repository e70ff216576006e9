#include "profiler/analysis/breakdown/spans.h"

static bool absorb(struct lp_span *last, const struct lp_span *span, uint64_t resolution) {
    if (span->start < last->start || span->end - last->start >= resolution)
        return false;
    last->end = LP_MAX(last->end, span->end);
    last->count += span->count;
    last->busy += span->busy;
    last->least = LP_MIN(last->least, span->least);
    last->most = LP_MAX(last->most, span->most);
    return true;
}

static void add(struct lp_spans *spans, struct lp_span span) {
    uint64_t key = lp_pair(span.owner, span.subject), place = lp_map_get(&spans->latest[span.kind], key);
    if (place && absorb(&spans->list.items[place - 1], &span, spans->resolution))
        return;
    LP_VECTOR_PUSH(&spans->list, span);
    lp_map_put(&spans->latest[span.kind], key, spans->list.count);
}

static void coarsen(struct lp_spans *spans, uint64_t now) {
    if (spans->resolution / 2 > now / 2) {
        spans->most *= 2;
        return;
    }
    size_t count = spans->list.count;
    spans->list.count = 0;
    spans->resolution = spans->resolution > UINT64_MAX / 2 ? UINT64_MAX : LP_MAX(2 * spans->resolution, 1000);
    for (size_t i = 0; i < LP_COUNT(spans->latest); i++)
        lp_map_deinit(&spans->latest[i]);
    for (size_t i = 0; i < count; i++)
        add(spans, spans->list.items[i]);
}

static void add_one(struct lp_spans *spans, enum lp_span_kind kind, uint32_t owner, uint32_t subject, uint64_t end,
                    uint64_t length) {
    length = LP_MIN(length, end);
    add(spans, (struct lp_span){kind, owner, subject, end - length, end, 1, length});
}

static uint32_t path_of(struct lp_spans *spans, uint32_t outer, uint32_t zone) {
    uint64_t place = lp_map_get(&spans->place_of_path, lp_pair(outer, zone));
    if (!place) {
        LP_VECTOR_EXTEND(&spans->paths, 1);
        lp_map_put(&spans->place_of_path, lp_pair(outer, zone), place = spans->paths.count);
        LP_VECTOR_PUSH(&spans->paths, {outer, zone});
    }
    return (uint32_t)place;
}

static void take_zone(struct lp_spans *spans, const struct lp_track *track, bool has_begun) {
    size_t depth = track->open.count - has_begun;
    struct lp_open_zone *zone = &track->open.items[depth];
    if (depth >= LP_SPAN_DEPTH_MAX)
        spans->has_deeper_zones = true;
    else if (has_begun)
        zone->path = path_of(spans, depth ? zone[-1].path : 0, zone->zone);
    else
        add_one(spans, LP_SPAN_ZONE, track->number, zone->path, track->time, track->time - zone->start);
}

static void take_frame(struct lp_spans *spans, uint32_t process, const struct lp_event *event) {
    struct lp_map *starts = &spans->frame_starts.items[process];
    uint64_t start = lp_map_get(starts, event->subject);
    if (start)
        add_one(spans, LP_SPAN_FRAME, process, event->subject, event->time, event->time - (start - 1));
    lp_map_put(starts, event->subject, LP_MAX(event->time + 1, 1));
}

static void add_point(struct lp_spans *spans, enum lp_span_kind kind, uint32_t process, const struct lp_event *event,
                      double value) {
    add(spans, (struct lp_span){kind, process, event->subject, event->time, event->time, 1, 0, value, value});
}

static void take(struct lp_spans *spans, const struct lp_catalog *catalog, uint32_t process,
                 const struct lp_event *event) {
    const struct lp_track *track = lp_tracks_take(&spans->tracks, process, event);
    if (track)
        take_zone(spans, track, event->kind == LP_EVENT_ZONE_BEGIN);
    else if (lp_event_is_contention(catalog, event))
        add_one(spans, LP_SPAN_WAIT, lp_tracks_find(&spans->tracks, process, event->thread, 0)->number, event->subject,
                event->time, event->amount);
    else if (event->kind == LP_EVENT_FRAME)
        take_frame(spans, process, event);
    else if (event->kind == LP_EVENT_FRAME_SPAN)
        add_one(spans, LP_SPAN_FRAME, process, event->subject, event->time, event->amount);
    else if (event->kind == LP_EVENT_PAUSE)
        lp_map_deinit(&spans->frame_starts.items[process]);
    else if (event->kind == LP_EVENT_PLOT)
        add_point(spans, LP_SPAN_PLOT, process, event, lp_plotted_value(event));
    else if (event->kind == LP_EVENT_USAGE && event->address)
        add_point(spans, LP_SPAN_RSS, process, event, (double)event->address);
}

void lp_spans_take(struct lp_spans *spans, const struct lp_catalog *catalog, uint32_t process,
                   const struct lp_event *events, size_t count) {
    LP_VECTOR_EXTEND(&spans->frame_starts, (size_t)process + 1);
    for (size_t i = 0; i < count; i++)
        if (events[i].kind > LP_EVENT_CPU_TIME)
            take(spans, catalog, process, &events[i]);
    while (count && spans->list.count > spans->most)
        coarsen(spans, LP_MAX(events[count - 1].time, catalog->recording.duration));
}

void lp_spans_deinit(struct lp_spans *spans) {
    LP_VECTOR_EACH (starts, &spans->frame_starts)
        lp_map_deinit(starts);
    for (size_t i = 0; i < LP_COUNT(spans->latest); i++)
        lp_map_deinit(&spans->latest[i]);
    LP_VECTOR_DEINIT(&spans->frame_starts);
    LP_VECTOR_DEINIT(&spans->list);
    LP_VECTOR_DEINIT(&spans->paths);
    lp_map_deinit(&spans->place_of_path);
    lp_tracks_deinit(&spans->tracks);
}
