#include "profiler/analysis/frame_profile.h"

#include "base/memory.h"

static struct lp_frame_series *series_of(struct lp_frame_profile *profile, uint32_t name, bool has_gaps) {
    if (!name && !has_gaps)
        return &profile->main;
    uint64_t place = lp_map_get(&profile->place_of_series, lp_pair(name, has_gaps));
    if (!place) {
        LP_VECTOR_PUSH(&profile->named, LP_NEW(struct lp_frame_series));
        lp_map_put(&profile->place_of_series, lp_pair(name, has_gaps), place = profile->named.count);
        *profile->named.items[place - 1] = (struct lp_frame_series){name, has_gaps};
    }
    return profile->named.items[place - 1];
}

static void add_time(struct lp_frame_series *series, const struct lp_event *event, uint64_t start) {
    lp_timed_calls_add(&series->times, &(struct lp_call){start, event->time - start, .thread = event->thread});
}

static void mark(struct lp_frame_profile *profile, uint32_t process, const struct lp_event *event) {
    struct lp_frame_series *series = series_of(profile, event->subject, false);
    struct lp_map *marks = lp_map_get_pointer(&profile->marks_of_process, process);
    if (!marks)
        lp_map_put_pointer(&profile->marks_of_process, process, marks = LP_NEW(struct lp_map));
    uint64_t last = lp_map_get(marks, event->subject);
    series->count++;
    if (last)
        add_time(series, event, last - 1);
    lp_map_put(marks, event->subject, LP_MAX(event->time + 1, 1));
}

static void destroy_marks(struct lp_map *marks) {
    if (marks)
        lp_map_deinit(marks);
    free(marks);
}

void lp_frame_profile_end_process(struct lp_frame_profile *profile, uint32_t process) {
    destroy_marks((struct lp_map *)(uintptr_t)lp_map_remove(&profile->marks_of_process, process));
}

void lp_frame_profile_take(struct lp_frame_profile *profile, uint32_t process, const struct lp_event *event) {
    if (event->kind == LP_EVENT_FRAME) {
        mark(profile, process, event);
    } else if (event->kind == LP_EVENT_FRAME_SPAN) {
        struct lp_frame_series *series = series_of(profile, event->subject, true);
        series->count++;
        add_time(series, event, lp_event_time_ago(event));
    } else if (event->kind == LP_EVENT_FRAME_IMAGE) {
        profile->image_count++;
    } else if (event->kind == LP_EVENT_PAUSE) {
        lp_frame_profile_end_process(profile, process);
    }
}

void lp_frame_profile_deinit(struct lp_frame_profile *profile) {
    LP_MAP_EACH (entry, &profile->marks_of_process)
        destroy_marks((struct lp_map *)(uintptr_t)entry->value);
    LP_VECTOR_EACH (series, &profile->named) {
        lp_durations_deinit(&(*series)->times.durations);
        free(*series);
    }
    lp_durations_deinit(&profile->main.times.durations);
    LP_VECTOR_DEINIT(&profile->named);
    lp_map_deinit(&profile->place_of_series);
    lp_map_deinit(&profile->marks_of_process);
}
