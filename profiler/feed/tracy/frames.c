/* Frames and their images. Those of a series without gaps follow each other, so a pause would count as one. Later
 * frames go to a series of their own, in which each has a start and an end. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/feed/tracy/replay.h"

/* Well below what is sent of a text, so that a number behind it is too. */
enum {
    NAME_SIZE_MAX = 1000
};

enum mark {
    BOUNDARY,
    START,
    END
};

static void send_mark(struct lp_tracy_replay *replay, enum mark mark, uint64_t key, uint64_t time) {
    lp_tracy_begin_variant(&replay->out, LP_TRACY_FRAME_MARK, (uint8_t)mark, 0);
    lp_tracy_put(&replay->out, lp_tracy_tick(&replay->out, time), 8);
    lp_tracy_put(&replay->out, key, 8);
}

/* Tracy merges series of one name, and stops if they are of both kinds. */
static uint64_t new_series_key(struct lp_tracy_replay *replay, const char *wanted) {
    struct lp_map *uses = &replay->frames.uses_of_name;
    char *name = lp_memdup(wanted, lp_text_fitting(wanted, NAME_SIZE_MAX));
    for (uint64_t count; (count = lp_map_get(uses, lp_text_hash(name)));) {
        char *next = lp_format("%s (%" PRIu64 ")", name, count + 1);
        lp_map_put(uses, lp_text_hash(name), count + 1);
        free(name);
        name = next;
    }
    lp_map_put(uses, lp_text_hash(name), 1);
    uint64_t key = lp_tracy_new_key(&replay->names, name);
    free(name);
    return key;
}

static struct lp_tracy_series *series_of(struct lp_tracy_replay *replay, uint32_t name, bool has_gaps) {
    struct lp_tracy_frames *frames = &replay->frames;
    uint64_t place = lp_map_get(&frames->place_of_series, lp_pair(name, has_gaps));
    if (!place) {
        uint64_t key = name || has_gaps ? new_series_key(replay, lp_catalog_text(&replay->catalog, name)) : 0;
        LP_VECTOR_PUSH(&frames->series, {key, .has_gaps = has_gaps});
        lp_map_put(&frames->place_of_series, lp_pair(name, has_gaps), place = frames->series.count);
    }
    return &frames->series.items[place - 1];
}

static void send_span(struct lp_tracy_replay *replay, const struct lp_tracy_series *series, uint64_t start,
                      uint64_t end) {
    send_mark(replay, START, series->key, LP_MIN(LP_MAX(start, series->last_time), end));
    send_mark(replay, END, series->key, end);
}

void lp_tracy_take_frame(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_series *series = series_of(replay, event->subject, event->kind == LP_EVENT_FRAME_SPAN);
    uint64_t time = LP_MAX(event->time, series->last_time);
    if (event->kind == LP_EVENT_FRAME_SPAN)
        send_span(replay, series, LP_MAX(time - LP_MIN(time, event->amount), replay->options->from), time);
    else if (!series->has_gaps)
        send_mark(replay, BOUNDARY, series->key, time);
    else if (series->is_running)
        send_span(replay, series, series->last_time, time);
    replay->frames.main_count += series->key == 0;
    series->is_running = event->kind == LP_EVENT_FRAME;
    series->last_time = time;
}

void lp_tracy_interrupt_frames(struct lp_tracy_replay *replay) {
    LP_VECTOR_EACH (series, &replay->frames.series) {
        if (series->is_running && !series->has_gaps) {
            replay->frames.main_has_ended |= series->key == 0;
            char *name = series->key ? lp_format("%s, after a pause", lp_tracy_text(&replay->names, series->key))
                                     : lp_strdup("After a pause");
            series->key = new_series_key(replay, name);
            series->has_gaps = true;
            free(name);
        }
        series->is_running = false;
    }
}

/* Tracy stops at a second image for a frame. */
void lp_tracy_take_image(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_frames *frames = &replay->frames;
    struct lp_tracy_output *out = &replay->out;
    uint32_t frames_ago = event->subject >> 1, frame = frames->main_count - frames_ago;
    uint32_t *last_with_image = &frames->with_image[frame % LP_COUNT(frames->with_image)];
    if (frames->main_has_ended || frames_ago > frames->main_count || *last_with_image == frame + 1) {
        lp_tracy_note(replay, "images are left out for frames that have one already, or are not in the main series");
        return;
    }
    *last_with_image = frame + 1;
    struct lp_cursor bytes = lp_event_bytes(event);
    uint64_t sides = lp_take_fixed(&bytes, 4);
    lp_tracy_send_keyed(out, LP_TRACY_IMAGE_DATA, 0, bytes, 4);
    lp_tracy_begin(out, LP_TRACY_IMAGE, 0);
    lp_tracy_put(out, frame, 4);
    lp_tracy_put(out, sides, 4);
    lp_tracy_put(out, event->subject & 1, 1);
}
