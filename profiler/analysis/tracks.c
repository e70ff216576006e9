#include "profiler/analysis/tracks.h"

#include "base/memory.h"

struct lp_track *lp_tracks_find(struct lp_tracks *tracks, uint32_t process, uint32_t thread, uint32_t fiber) {
    uint64_t key = lp_pair(fiber, fiber ? process : thread);
    struct lp_track *track = lp_map_get_pointer(&tracks->by_key, key);
    if (!track) {
        lp_map_put_pointer(&tracks->by_key, key, track = LP_NEW(struct lp_track));
        *track = (struct lp_track){(uint32_t)tracks->list.count, process, thread, fiber};
        LP_VECTOR_PUSH(&tracks->list, track);
    }
    return track;
}

static void describe(struct lp_open_zone *zone, const struct lp_event *event) {
    if (event->kind == LP_EVENT_ZONE_VALUE) {
        zone->value = event->amount;
        zone->has_value = true;
        zone->value_is_unsigned = event->address;
    } else if (event->kind == LP_EVENT_ZONE_NAME || event->kind == LP_EVENT_ZONE_TEXT) {
        *(event->kind == LP_EVENT_ZONE_NAME ? &zone->name : &zone->text) = event->subject;
    }
}

struct lp_track *lp_tracks_take(struct lp_tracks *tracks, uint32_t process, const struct lp_event *event) {
    if (event->kind == LP_EVENT_FIBER_NAME)
        lp_tracks_find(tracks, process, event->thread, (uint32_t)event->amount)->name = event->subject;
    if (event->kind != LP_EVENT_FIBER && !lp_event_is_of_zone(event->kind))
        return NULL;
    LP_VECTOR_EXTEND(&tracks->of_thread, (size_t)event->thread + 1);
    struct lp_track **current = &tracks->of_thread.items[event->thread];
    if (event->kind == LP_EVENT_FIBER || !*current)
        *current = lp_tracks_find(tracks, process, event->thread, event->kind == LP_EVENT_FIBER ? event->subject : 0);
    struct lp_track *track = *current;
    if (event->kind == LP_EVENT_FIBER || (event->kind != LP_EVENT_ZONE_BEGIN && track->open.count == 0))
        return NULL;
    if (event->kind > LP_EVENT_ZONE_END) {
        describe(&track->open.items[track->open.count - 1], event);
        return NULL;
    }
    track->time = LP_MAX(track->time, lp_event_time_ago(event));
    if (event->kind == LP_EVENT_ZONE_BEGIN)
        LP_VECTOR_PUSH(&track->open, {track->time, .zone = event->subject});
    else
        track->open.count--;
    return track;
}

void lp_tracks_deinit(struct lp_tracks *tracks) {
    LP_VECTOR_EACH (track, &tracks->list) {
        LP_VECTOR_DEINIT(&(*track)->open);
        free(*track);
    }
    LP_VECTOR_DEINIT(&tracks->list);
    LP_VECTOR_DEINIT(&tracks->of_thread);
    lp_map_deinit(&tracks->by_key);
}
