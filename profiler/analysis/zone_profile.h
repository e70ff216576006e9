/* Adds up zones and frames, and gives each zone what happened inside it.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/analysis/durations.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* What happens inside zones. */
struct lp_zone_costs {
    uint64_t allocations, allocated_bytes, samples, cpu, lock_wait;
};

struct lp_call {
    uint64_t start, duration;
    int64_t value, result;
    uint32_t zone, thread, stack;
    uint32_t text; /* a string */
    bool has_value, has_result, has_text;
};

enum {
    LP_SLOWEST_KEPT = 5
};

struct lp_timed_calls {
    struct lp_durations durations;
    struct lp_call slowest[LP_SLOWEST_KEPT]; /* in order; an unused one has no thread */
};

struct lp_zone_figures {
    struct lp_timed_calls calls;
    uint64_t total, self; /* the first, like the costs, counts a call within another of the zone's only once */
    struct lp_zone_costs inside;
    uint64_t open;
};

/* Zones within zones, as a tree. */
struct lp_zone_path {
    uint32_t outer, zone;
    uint64_t self;
};

struct lp_wait_place {
    uint32_t zone, stack;
    uint64_t count, time;
};

struct lp_zone_profile {
    LP_VECTOR(struct lp_zone_figures *) zones; /* NULL for one that was never entered */
    LP_VECTOR(struct lp_wait_place) waits;
    uint64_t frame_count;
    struct lp_timed_calls frames; /* from each mark to the next */

    bool keeps_paths;
    LP_VECTOR(struct lp_zone_path) paths; /* from 1 */

    struct lp_map place_of_wait, place_of_path;
    LP_VECTOR(struct lp_zone_track *) track_of_thread;
    struct lp_map tracks_of_process;
};

/* pre: the catalog's threads and zones include those of the events. */
void lp_zone_profile_take(struct lp_zone_profile *profile, const struct lp_catalog *catalog, uint32_t process,
                          const struct lp_event *events, size_t count);
void lp_zone_profile_end_process(struct lp_zone_profile *profile, uint32_t process);
void lp_zone_profile_deinit(struct lp_zone_profile *profile);
