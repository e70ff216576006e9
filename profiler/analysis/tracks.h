/* Follows which thread or fiber each zone is on, and which zones are open there.
 * Ownership: a zeroed one is empty, and owns its tracks. Context: the source's thread. */
#pragma once

#include "profiler/event/catalog.h"

struct lp_open_zone {
    uint64_t start, value;
    uint32_t zone, text, name;
    uint32_t path; /* for the caller */
    bool has_value, value_is_unsigned;
};

struct lp_track {
    uint32_t number, process;
    uint32_t thread, fiber, name; /* a fiber has the first thread that was on it, and perhaps a name */
    uint64_t time;                /* of its latest beginning or end */
    LP_VECTOR(struct lp_open_zone) open;
};

struct lp_tracks {
    LP_VECTOR(struct lp_track *) list;
    struct lp_map by_key;
    LP_VECTOR(struct lp_track *) of_thread;
};

/* A thread's own, for fiber 0. */
struct lp_track *lp_tracks_find(struct lp_tracks *tracks, uint32_t process, uint32_t thread, uint32_t fiber);

/* Takes any event. Returns the track if a zone has begun or ended there, at the track's `time`; that zone is then the
 * last of the open ones, or the one just past them. */
struct lp_track *lp_tracks_take(struct lp_tracks *tracks, uint32_t process, const struct lp_event *event);

void lp_tracks_deinit(struct lp_tracks *tracks);
