#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "profiler/feed/tracy/replay.h"

enum {
    /* Where the keys have run out, a zone is described in full at each call. Tracy has a limit on that too, and the
     * rest then share one key and are renamed. */
    DESCRIBED_MAX = 32000,
    DESCRIBED = INT32_MAX - 1,
    RENAMED = INT32_MAX,

    /* Each can make two of the 16 million strings that Tracy can hold. */
    DETAILS_MAX = 6000000,

    NAME_SIZE_MAX = 16000,
    WAIT_COLOUR = 0x6b7280
};

static struct lp_tracy_location location_of(const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_zone *zone = &catalog->zones.items[id];
    struct lp_location place = lp_zone_location(catalog, zone);
    bool has_own_name = lp_zone_has_own_name(catalog, zone);
    return (struct lp_tracy_location){lp_catalog_text(catalog, has_own_name ? place.function : zone->name),
                                      lp_catalog_text(catalog, place.file), place.line,
                                      zone->is_wait ? WAIT_COLOUR : zone->colour,
                                      has_own_name ? lp_catalog_text(catalog, zone->name) : NULL};
}

static uint32_t key_of(struct lp_tracy_replay *replay, uint32_t zone) {
    struct lp_tracy_zones *zones = &replay->zones;
    LP_VECTOR_EXTEND(&zones->key_of_zone, (size_t)zone + 1);
    uint32_t *key = &zones->key_of_zone.items[zone];
    if (LP_LIKELY(*key))
        return *key;
    if (zones->keyed++ < LP_TRACY_ZONE_LOCATIONS_MAX)
        return *key = lp_tracy_location_key(&replay->names, location_of(&replay->catalog, zone));
    return *key = zones->described++ < DESCRIBED_MAX ? DESCRIBED : RENAMED;
}

uint32_t lp_tracy_lasting_zone_key(struct lp_tracy_replay *replay, uint32_t zone) {
    uint32_t key = key_of(replay, zone);
    return key < DESCRIBED ? key
                           : lp_tracy_location_key(&replay->names, (struct lp_tracy_location){"other functions", ""});
}

static void describe(struct lp_tracy_replay *replay, struct lp_tracy_location location) {
    const char *texts[] = {location.function, lp_tracy_name_source(&replay->names, location.file)};
    struct lp_buffer bytes = {0};
    lp_buffer_put_fixed(&bytes, location.colour, 4);
    lp_buffer_put_fixed(&bytes, location.line, 4);
    for (size_t i = 0; i < LP_COUNT(texts); i++) {
        lp_buffer_put(&bytes, texts[i], strnlen(texts[i], NAME_SIZE_MAX));
        lp_buffer_put_fixed(&bytes, 0, 1);
    }
    if (location.name)
        lp_buffer_put(&bytes, location.name, strnlen(location.name, NAME_SIZE_MAX));
    lp_tracy_send_keyed(&replay->out, LP_TRACY_INLINE_LOCATION, 0, lp_cursor_over(bytes.bytes, bytes.size), 2);
    lp_buffer_deinit(&bytes);
}

static void send_text(struct lp_tracy_output *out, enum lp_tracy_row event, const char *text) {
    lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, text);
    lp_tracy_begin(out, event, 0);
}

static void go_to(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, struct lp_tracy_track *track) {
    if (LP_UNLIKELY(thread->entered || track->key))
        lp_tracy_move(replay, thread, track);
    lp_tracy_select_thread(&replay->out, thread->id);
}

/* Tracy never sorts zones. */
static uint64_t time_on(struct lp_tracy_track *track, const struct lp_event *event) {
    return track->last_time = LP_MAX(track->last_time, lp_event_time_ago(event));
}

static void begin(struct lp_tracy_replay *replay, struct lp_tracy_track *track, const struct lp_event *event) {
    struct lp_tracy_output *out = &replay->out;
    uint32_t key = key_of(replay, event->subject);
    bool has_stack = lp_tracy_send_thread_stack(replay, event->stack);
    track->depth++;
    if (LP_UNLIKELY(key == DESCRIBED)) {
        describe(replay, location_of(&replay->catalog, event->subject));
        lp_tracy_begin(out, has_stack ? LP_TRACY_ZONE_BEGIN_INLINE_STACKED : LP_TRACY_ZONE_BEGIN_INLINE, 0);
        lp_tracy_put_time(out, LP_TRACY_THREAD_CLOCK, time_on(track, event));
        return;
    }
    lp_tracy_begin_zone_event(out, has_stack ? LP_TRACY_ZONE_BEGIN_STACKED : LP_TRACY_ZONE_BEGIN,
                              time_on(track, event));
    lp_tracy_put(out, key != RENAMED ? key : lp_tracy_lasting_zone_key(replay, event->subject), 8);
    if (LP_UNLIKELY(key == RENAMED))
        send_text(out, LP_TRACY_ZONE_NAME,
                  lp_catalog_text(&replay->catalog, replay->catalog.zones.items[event->subject].name));
}

static void end(struct lp_tracy_replay *replay, struct lp_tracy_track *track, const struct lp_event *event) {
    lp_tracy_begin_zone_event(&replay->out, LP_TRACY_ZONE_END, time_on(track, event));
    track->depth--;
}

static void send_detail(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_output *out = &replay->out;
    char text[48];
    if (replay->zones.details++ >= DETAILS_MAX) {
        if (replay->zones.details == DETAILS_MAX + 1)
            lp_tracy_note(replay, "arguments and results after the first %d are left out", DETAILS_MAX);
    } else if (event->kind == LP_EVENT_ZONE_TEXT || event->kind == LP_EVENT_ZONE_NAME) {
        send_text(out, event->kind == LP_EVENT_ZONE_TEXT ? LP_TRACY_ZONE_TEXT : LP_TRACY_ZONE_NAME,
                  lp_catalog_text(&replay->catalog, event->subject));
    } else if (event->kind == LP_EVENT_ZONE_COLOUR) {
        lp_tracy_begin(out, LP_TRACY_ZONE_COLOUR, 0);
        lp_tracy_put(out, event->amount, 3);
    } else if (event->kind == LP_EVENT_ZONE_VALUE && (event->address || (int64_t)event->amount >= 0)) {
        /* Tracy's values have no sign. */
        lp_tracy_begin(out, LP_TRACY_ZONE_VALUE, 0);
        lp_tracy_put(out, event->amount, 8);
    } else {
        snprintf(text, sizeof text, "%s%" PRId64, event->kind == LP_EVENT_ZONE_RESULT ? "returned " : "",
                 (int64_t)event->amount);
        send_text(out, LP_TRACY_ZONE_TEXT, text);
    }
}

static void switch_fiber(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, uint32_t number) {
    if (thread->id == LP_TRACY_OTHER_THREADS)
        return;
    thread->current = number ? lp_tracy_fiber(replay, number) : &thread->own;
    if (replay->has_begun)
        lp_tracy_move(replay, thread, thread->current);
}

static void take_early(struct lp_tracy_track *track, const struct lp_event *event) {
    if (event->kind == LP_EVENT_ZONE_BEGIN)
        LP_VECTOR_PUSH(&track->early, *event);
    else if (event->kind == LP_EVENT_ZONE_END && track->early.count > 0)
        track->early.count--;
}

void lp_tracy_take_zone_event(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_thread *thread = lp_tracy_thread(replay, event->thread);
    struct lp_tracy_track *track = thread->current;
    if (event->kind == LP_EVENT_FIBER)
        switch_fiber(replay, thread, event->subject);
    if (event->kind == LP_EVENT_FIBER || !track)
        return;
    track->opener = thread;
    if (!replay->has_begun)
        take_early(track, event);
    if (!replay->has_begun || (event->kind != LP_EVENT_ZONE_BEGIN && track->depth == 0))
        return;
    go_to(replay, thread, track);
    if (event->kind == LP_EVENT_ZONE_BEGIN)
        begin(replay, track, event);
    else if (event->kind == LP_EVENT_ZONE_END)
        end(replay, track, event);
    else
        send_detail(replay, event);
}

static void begin_early_zones(struct lp_tracy_replay *replay, struct lp_tracy_track *track,
                              struct lp_tracy_thread *thread) {
    LP_VECTOR_EACH (event, &track->early) {
        go_to(replay, track->opener, track);
        begin(replay, track, event);
    }
    LP_VECTOR_DEINIT(&track->early);
    if (thread)
        lp_tracy_move(replay, thread, thread->current);
}

void lp_tracy_begin_zones(struct lp_tracy_replay *replay) {
    lp_tracy_each_track(replay, begin_early_zones);
}

static void end_open_zones(struct lp_tracy_replay *replay, struct lp_tracy_track *track,
                           struct lp_tracy_thread *thread) {
    while (track->depth > 0) {
        go_to(replay, track->opener, track);
        end(replay, track, &(struct lp_event){replay->now});
    }
    track->early.count = 0;
    if (thread)
        lp_tracy_move(replay, thread, NULL);
}

void lp_tracy_end_zones(struct lp_tracy_replay *replay) {
    lp_tracy_each_track(replay, end_open_zones);
}
