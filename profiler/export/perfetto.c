#include "profiler/export/perfetto.h"

#include "base/memory.h"
#include "base/units.h"
#include "profiler/event/estimates.h"

/* A pool gets two points for each step: its highest level, and its last. */
enum {
    LEVEL_STEP = LP_MILLISECOND
};

static void put(struct lp_perfetto *perfetto, struct lp_perfetto_place place, struct lp_perfetto_event event) {
    if (!perfetto->has_tried_to_open)
        perfetto->writer.out = perfetto->open(perfetto->context);
    perfetto->has_tried_to_open = true;
    if (perfetto->writer.out)
        lp_perfetto_put(&perfetto->writer, place, event);
}

static void put_slice(struct lp_perfetto *perfetto, struct lp_perfetto_place place, const struct lp_event *end,
                      uint64_t length, const char *name) {
    put(perfetto, place,
        (struct lp_perfetto_event){LP_PERFETTO_BEGIN, end->time - LP_MIN(end->time, length), 0, name, end->stack});
    put(perfetto, place, (struct lp_perfetto_event){LP_PERFETTO_END, end->time});
}

static void put_point(struct lp_perfetto *perfetto, struct lp_perfetto_place place, uint64_t time, double level) {
    put(perfetto, place,
        (struct lp_perfetto_event){LP_PERFETTO_COUNTER, LP_MAX(time, perfetto->period->from.time), .level = level});
}

static void put_level(struct lp_perfetto *perfetto, struct lp_perfetto_level *level) {
    struct lp_perfetto_place place = {LP_ROW_POOL, level->process, level->pool};
    if (level->highest > level->bytes)
        put_point(perfetto, place, level->highest_at, (double)level->highest);
    put_point(perfetto, place, level->time, (double)level->bytes);
    level->highest = 0;
}

static void take_block(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    uint64_t key = lp_pair(process, event->subject), place = lp_map_get(&perfetto->place_of_level, key);
    if (!place) {
        LP_VECTOR_PUSH(&perfetto->levels, {process, event->subject, .written_at = event->time});
        lp_map_put(&perfetto->place_of_level, key, place = perfetto->levels.count);
    }
    struct lp_perfetto_level *level = &perfetto->levels.items[place - 1];
    bool is_in_period = event->time > perfetto->period->from.time;
    if (is_in_period && event->time - level->written_at >= LEVEL_STEP) {
        put_level(perfetto, level);
        level->written_at = event->time;
    }
    uint64_t interval = lp_pool_interval(perfetto->writer.catalog, event->subject);
    uint64_t bytes = event->amount * lp_heap_weight(interval, event->amount);
    level->bytes += event->kind == LP_EVENT_FREE ? -bytes : bytes;
    level->time = event->time;
    if (is_in_period && level->bytes > level->highest) {
        level->highest = level->bytes;
        level->highest_at = event->time;
    }
}

/* What describes a zone comes after its beginning, so it goes with its end. */
static void take_zone(struct lp_perfetto *perfetto, const struct lp_track *track, const struct lp_event *event) {
    const struct lp_catalog *catalog = perfetto->writer.catalog;
    struct lp_perfetto_place place = {track->fiber ? LP_ROW_FIBER : LP_ROW_THREAD, track->process,
                                      track->fiber ? track->fiber : track->thread, track->name};
    if (event->kind == LP_EVENT_ZONE_BEGIN) {
        put(perfetto, place,
            (struct lp_perfetto_event){LP_PERFETTO_BEGIN, track->time, catalog->zones.items[event->subject].name,
                                       .stack = event->stack});
        return;
    }
    const struct lp_open_zone *zone = &track->open.items[track->open.count];
    put(perfetto, place,
        (struct lp_perfetto_event){LP_PERFETTO_END, track->time,
                                   .text = zone->text ? lp_catalog_text(catalog, zone->text) : NULL,
                                   zone->name ? lp_catalog_text(catalog, zone->name) : NULL,
                                   zone->has_value ? &zone->value : NULL, zone->value_is_unsigned});
}

/* One that a pause has cut into is no frame. */
static void take_frame(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    uint64_t key = lp_pair(process, event->subject), start = lp_map_get(&perfetto->frame_starts, key);
    uint64_t pauses = lp_map_get(&perfetto->pauses_of_process, process) + 1;
    if (start && lp_map_get(&perfetto->pauses_at_frame, key) == pauses)
        put_slice(perfetto, (struct lp_perfetto_place){LP_ROW_FRAMES, process, event->subject}, event,
                  event->time - (start - 1), "Frame");
    lp_map_put(&perfetto->frame_starts, key, LP_MAX(event->time + 1, 1));
    lp_map_put(&perfetto->pauses_at_frame, key, pauses);
}

static void take_wait(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    char *name = lp_lock_name(&perfetto->sites, event->subject);
    put_slice(perfetto, (struct lp_perfetto_place){LP_ROW_WAITS, process, event->thread}, event, event->amount, name);
    free(name);
}

static void take_gpu_step(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    uint8_t context = (uint8_t)event->address;
    uint32_t name = (uint32_t)lp_map_get(&perfetto->name_of_gpu, lp_pair(process, context));
    put(perfetto, (struct lp_perfetto_place){LP_ROW_GPU, process, context, name},
        (struct lp_perfetto_event){event->kind == LP_EVENT_GPU_BEGIN ? LP_PERFETTO_BEGIN : LP_PERFETTO_END,
                                   event->amount, perfetto->writer.catalog->zones.items[event->subject].name});
}

static void take_message(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    char *text = lp_memdup(lp_event_bytes(event).at, event->amount);
    put(perfetto, (struct lp_perfetto_place){LP_ROW_THREAD, process, event->thread},
        (struct lp_perfetto_event){LP_PERFETTO_INSTANT, event->time, 0, text, event->stack});
    free(text);
}

static void take_other(struct lp_perfetto *perfetto, uint32_t process, const struct lp_event *event) {
    if (event->kind == LP_EVENT_SAMPLE && event->stack != LP_MARKER_LIMPET)
        put(perfetto, (struct lp_perfetto_place){LP_ROW_SAMPLES, process, event->thread},
            (struct lp_perfetto_event){LP_PERFETTO_INSTANT, event->time, 0, "Sample", event->stack});
    else if (lp_event_is_contention(perfetto->writer.catalog, event))
        take_wait(perfetto, process, event);
    else if (event->kind == LP_EVENT_FRAME)
        take_frame(perfetto, process, event);
    else if (event->kind == LP_EVENT_FRAME_SPAN)
        put_slice(perfetto, (struct lp_perfetto_place){LP_ROW_SPANS, process, event->subject}, event, event->amount,
                  "Frame");
    else if (event->kind == LP_EVENT_PAUSE)
        lp_map_put(&perfetto->pauses_of_process, process, lp_map_get(&perfetto->pauses_of_process, process) + 1);
    else if (event->kind == LP_EVENT_PLOT)
        put_point(perfetto, (struct lp_perfetto_place){LP_ROW_PLOT, process, event->subject}, event->time,
                  lp_plotted_value(event));
    else if (event->kind == LP_EVENT_USAGE && event->address)
        put_point(perfetto, (struct lp_perfetto_place){LP_ROW_RSS, process}, event->time, (double)event->address);
    else if (event->kind == LP_EVENT_MESSAGE)
        take_message(perfetto, process, event);
    else if (event->kind == LP_EVENT_MARK)
        put(perfetto, (struct lp_perfetto_place){LP_ROW_PROCESS, process},
            (struct lp_perfetto_event){LP_PERFETTO_INSTANT, event->time, event->subject});
    else if (event->kind == LP_EVENT_GPU_CONTEXT && event->subject)
        lp_map_put(&perfetto->name_of_gpu, lp_pair(process, (uint8_t)event->address), event->subject);
    else if (event->kind == LP_EVENT_GPU_BEGIN || event->kind == LP_EVENT_GPU_END)
        take_gpu_step(perfetto, process, event);
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_perfetto *perfetto = (struct lp_perfetto *)sink;
    /* All marks are known by now, so the command will fail, and must leave an old file alone. */
    if (!lp_period_is_found(perfetto->period))
        return;
    for (const struct lp_event *event = events; event < events + count; event++) {
        const struct lp_track *track = lp_tracks_take(&perfetto->tracks, process, event);
        if (track)
            take_zone(perfetto, track, event);
        else if (lp_event_is_of_block(event->kind))
            take_block(perfetto, process, event);
        else
            take_other(perfetto, process, event);
    }
}

void lp_perfetto_init(struct lp_perfetto *perfetto, struct lp_profile *profile, FILE *(*open)(void *), void *context) {
    *perfetto = (struct lp_perfetto){
        {take}, {profile->catalog}, open, context, .period = &profile->selection->period, {profile->catalog}};
    profile->listener = &perfetto->sink;
}

void lp_perfetto_finish(struct lp_perfetto *perfetto) {
    LP_VECTOR_EACH (level, &perfetto->levels)
        put_level(perfetto, level);
}

void lp_perfetto_deinit(struct lp_perfetto *perfetto) {
    struct lp_map *maps[] = {&perfetto->place_of_level, &perfetto->name_of_gpu, &perfetto->frame_starts,
                             &perfetto->pauses_of_process, &perfetto->pauses_at_frame};
    for (size_t i = 0; i < LP_COUNT(maps); i++)
        lp_map_deinit(maps[i]);
    LP_VECTOR_DEINIT(&perfetto->levels);
    lp_tracks_deinit(&perfetto->tracks);
    lp_sites_deinit(&perfetto->sites);
    lp_perfetto_writer_deinit(&perfetto->writer);
}
