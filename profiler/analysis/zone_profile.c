#include "profiler/analysis/zone_profile.h"

#include "base/memory.h"
#include "wire/heap_sampling.h"

struct open_zone {
    struct lp_call call;
    struct lp_zone_figures *figures;
    uint64_t inner_time;
    struct lp_zone_costs before; /* the track's, if it is outermost */
    uint32_t path;
    bool is_outermost;
};

/* One fiber. */
struct lp_zone_track {
    LP_VECTOR(struct open_zone) open;
    struct lp_zone_costs so_far;
};

/* By fiber. */
static struct lp_map *tracks_of(struct lp_zone_profile *profile, uint32_t process) {
    struct lp_map *tracks = lp_map_get_pointer(&profile->tracks_of_process, process);
    if (!tracks)
        lp_map_put_pointer(&profile->tracks_of_process, process, tracks = LP_NEW(struct lp_map));
    return tracks;
}

static struct lp_zone_track *switch_track(struct lp_zone_profile *profile, uint32_t process, uint32_t thread,
                                          uint32_t fiber) {
    struct lp_map *tracks = tracks_of(profile, process);
    uint64_t key = lp_track_key(thread, fiber);
    struct lp_zone_track *track = lp_map_get_pointer(tracks, key);
    if (!track)
        lp_map_put_pointer(tracks, key, track = LP_NEW(struct lp_zone_track));
    return profile->track_of_thread.items[thread] = track;
}

static inline struct lp_zone_figures *figures_of(struct lp_zone_profile *profile, uint32_t zone) {
    struct lp_zone_figures **figures = &profile->zones.items[zone];
    return LP_LIKELY(*figures) ? *figures : (*figures = LP_NEW(struct lp_zone_figures));
}

static uint32_t path_to(struct lp_zone_profile *profile, uint32_t outer, uint32_t zone) {
    uint64_t place = lp_map_get(&profile->place_of_path, lp_pair(outer, zone));
    if (!place) {
        LP_VECTOR_EXTEND(&profile->paths, 1);
        lp_map_put(&profile->place_of_path, lp_pair(outer, zone), place = profile->paths.count);
        LP_VECTOR_PUSH(&profile->paths, {outer, zone});
    }
    return (uint32_t)place;
}

static bool is_open_on(const struct lp_zone_track *track, uint32_t zone) {
    for (size_t i = track->open.count; i-- > 0;)
        if (track->open.items[i].call.zone == zone)
            return true;
    return false;
}

static inline void begin(struct lp_zone_profile *profile, struct lp_zone_track *track, const struct lp_event *event) {
    struct lp_zone_figures *figures = figures_of(profile, event->subject);
    bool is_outermost = figures->open++ == 0 || !is_open_on(track, event->subject);
    LP_VECTOR_RESERVE(&track->open, track->open.count + 1);
    struct open_zone *zone = &track->open.items[track->open.count++];
    zone->call = (struct lp_call){event->time - event->amount, .zone = event->subject, event->thread, event->stack};
    zone->figures = figures;
    zone->inner_time = 0;
    zone->before = track->so_far;
    zone->is_outermost = is_outermost;
    zone->path = LP_UNLIKELY(profile->keeps_paths)
                     ? path_to(profile, track->open.count > 1 ? zone[-1].path : 0, event->subject)
                     : 0;
}

static void count_wait(struct lp_zone_profile *profile, const struct lp_call *call) {
    uint64_t key = lp_pair(call->zone, call->stack), place = lp_map_get(&profile->place_of_wait, key);
    if (!place) {
        LP_VECTOR_PUSH(&profile->waits, {call->zone, call->stack});
        lp_map_put(&profile->place_of_wait, key, place = profile->waits.count);
    }
    profile->waits.items[place - 1].count++;
    profile->waits.items[place - 1].time += call->duration;
}

static inline void add_difference(struct lp_zone_costs *sum, const struct lp_zone_costs *now,
                                  const struct lp_zone_costs *before) {
    sum->allocations += now->allocations - before->allocations;
    sum->allocated_bytes += now->allocated_bytes - before->allocated_bytes;
    sum->samples += now->samples - before->samples;
    sum->cpu += now->cpu - before->cpu;
    sum->lock_wait += now->lock_wait - before->lock_wait;
}

static inline void end(struct lp_zone_profile *profile, const struct lp_catalog *catalog, struct lp_zone_track *track,
                       const struct lp_event *event) {
    struct open_zone *zone = &track->open.items[--track->open.count];
    struct lp_zone_figures *figures = zone->figures;
    uint64_t time = event->time - event->amount, duration = time - LP_MIN(time, zone->call.start);
    uint64_t self = duration - LP_MIN(duration, zone->inner_time + event->address);
    zone->call.duration = duration;
    lp_timed_calls_add(&figures->calls, &zone->call);
    figures->open--;
    figures->self += self;
    if (zone->is_outermost) {
        figures->total += duration;
        add_difference(&figures->inside, &track->so_far, &zone->before);
    }
    if (track->open.count > 0)
        zone[-1].inner_time += duration;
    if (LP_UNLIKELY(zone->call.stack) && catalog->zones.items[zone->call.zone].is_wait)
        count_wait(profile, &zone->call);
    if (LP_UNLIKELY(zone->path))
        profile->paths.items[zone->path].self += self;
}

/* About half of all calls have nothing inside them, and need not be opened. False if this is not such a call. */
static inline bool count_leaf(struct lp_zone_profile *profile, struct lp_zone_track *track,
                              const struct lp_event pair[2]) {
    struct lp_zone_figures *figures = profile->zones.items[pair->subject];
    uint64_t duration = pair[1].time - pair[0].time;
    if (pair[1].kind != LP_EVENT_ZONE_END || pair[1].thread != pair[0].thread || !figures || figures->open ||
        pair[0].amount | pair[0].stack | pair[1].amount | pair[1].address || profile->keeps_paths ||
        duration >= figures->calls.slowest[LP_SLOWEST_KEPT - 1].duration)
        return false;
    lp_durations_add(&figures->calls.durations, 1, duration);
    figures->self += duration;
    figures->total += duration;
    if (track->open.count > 0)
        track->open.items[track->open.count - 1].inner_time += duration;
    return true;
}

static void tally(struct lp_zone_profile *profile, const struct lp_event *event) {
    struct lp_zone_figures *figures = figures_of(profile, event->subject);
    lp_durations_add(&figures->calls.durations, event->stack, event->amount);
    figures->total += event->kind == LP_EVENT_ZONE_TALLY ? event->amount : 0;
    figures->self += event->address;
    if (profile->keeps_paths) {
        uint32_t path = path_to(profile, 0, event->subject);
        profile->paths.items[path].self += event->address;
    }
}

static void describe(struct lp_call *call, const struct lp_event *event) {
    if (event->kind == LP_EVENT_ZONE_VALUE) {
        call->value = (int64_t)event->amount;
        call->has_value = true;
        call->value_is_unsigned = event->address;
    } else if (event->kind == LP_EVENT_ZONE_NAME) {
        call->name = event->subject;
    } else if (event->kind == LP_EVENT_ZONE_RESULT) {
        call->result = (int64_t)event->amount;
        call->has_result = true;
    } else {
        call->text = event->subject;
        call->has_text = true;
    }
}

static void take_other(struct lp_zone_profile *profile, struct lp_zone_track *track, const struct lp_event *event) {
    switch (event->kind) {
    case LP_EVENT_SAMPLE:
        track->so_far.samples += event->stack != LP_MARKER_LIMPET;
        track->so_far.cpu += event->stack != LP_MARKER_LIMPET ? event->amount : 0;
        break;
    case LP_EVENT_ZONE_VALUE:
    case LP_EVENT_ZONE_RESULT:
    case LP_EVENT_ZONE_NAME:
    case LP_EVENT_ZONE_TEXT:
        if (track->open.count)
            describe(&track->open.items[track->open.count - 1].call, event);
        break;
    case LP_EVENT_ZONE_TALLY:
    case LP_EVENT_INNER_TALLY:
        tally(profile, event);
        break;
    default:
        break;
    }
}

void lp_zone_profile_take(struct lp_zone_profile *profile, const struct lp_catalog *catalog, uint32_t process,
                          const struct lp_event *events, size_t count) {
    LP_VECTOR_EXTEND(&profile->zones, catalog->zones.count);
    LP_VECTOR_EXTEND(&profile->track_of_thread, catalog->threads.count);
    struct lp_zone_track *track = NULL;
    for (const struct lp_event *event = events; event < events + count; event++) {
        if (LP_UNLIKELY(!track || event->thread != event[-1].thread))
            track = profile->track_of_thread.items[event->thread];
        if (LP_UNLIKELY(!track))
            track = switch_track(profile, process, event->thread, 0);
        if (event->kind == LP_EVENT_ZONE_BEGIN) {
            if (event + 1 < events + count && count_leaf(profile, track, event))
                event++;
            else
                begin(profile, track, event);
        } else if (event->kind == LP_EVENT_ZONE_END && track->open.count) {
            end(profile, catalog, track, event);
        } else if (event->kind == LP_EVENT_ALLOCATION && event->subject == LP_POOL_HEAP) {
            uint64_t weight = lp_heap_weight(catalog->recording.heap_interval, event->amount);
            track->so_far.allocations += weight;
            track->so_far.allocated_bytes += weight * event->amount;
        } else if (lp_event_is_contention(catalog, event)) {
            track->so_far.lock_wait += event->amount;
        } else if (event->kind == LP_EVENT_FIBER) {
            track = switch_track(profile, process, event->thread, event->subject);
        } else if (event->kind != LP_EVENT_FREE) {
            take_other(profile, track, event);
        }
    }
}

static void add_uncertainty(struct lp_zone_uncertainty *sum, struct lp_zone_uncertainty more) {
    *sum = (struct lp_zone_uncertainty){sum->count + more.count, sum->total + more.total, sum->self + more.self};
}

void lp_zone_profile_add_uncertainty(struct lp_zone_profile *profile, uint32_t zone, struct lp_zone_uncertainty more) {
    LP_VECTOR_EXTEND(&profile->zones, (size_t)zone + 1);
    add_uncertainty(&figures_of(profile, zone)->uncertain, more);
}

struct lp_zone_uncertainty lp_zone_profile_uncertainty(const struct lp_zone_profile *profile) {
    struct lp_zone_uncertainty sum = {0};
    LP_VECTOR_EACH (figures, &profile->zones)
        if (*figures)
            add_uncertainty(&sum, (*figures)->uncertain);
    return sum;
}

static void destroy_tracks(struct lp_map *tracks) {
    if (!tracks)
        return;
    LP_MAP_EACH (entry, tracks) {
        struct lp_zone_track *track = lp_map_get_pointer(tracks, entry->key);
        LP_VECTOR_DEINIT(&track->open);
        free(track);
    }
    lp_map_deinit(tracks);
    free(tracks);
}

void lp_zone_profile_end_process(struct lp_zone_profile *profile, uint32_t process) {
    destroy_tracks(lp_map_get_pointer(&profile->tracks_of_process, process));
    lp_map_remove(&profile->tracks_of_process, process);
}

void lp_zone_profile_deinit(struct lp_zone_profile *profile) {
    LP_MAP_EACH (entry, &profile->tracks_of_process)
        destroy_tracks(lp_map_get_pointer(&profile->tracks_of_process, entry->key));
    LP_VECTOR_EACH (figures, &profile->zones) {
        if (*figures)
            lp_durations_deinit(&(*figures)->calls.durations);
        free(*figures);
    }
    LP_VECTOR_DEINIT(&profile->zones);
    LP_VECTOR_DEINIT(&profile->waits);
    LP_VECTOR_DEINIT(&profile->paths);
    LP_VECTOR_DEINIT(&profile->track_of_thread);
    lp_map_deinit(&profile->place_of_wait);
    lp_map_deinit(&profile->place_of_path);
    lp_map_deinit(&profile->tracks_of_process);
}
