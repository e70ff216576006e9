/* Adds up zones, and gives each what happened inside it.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the source's thread. */
#pragma once

#include "profiler/analysis/timed_calls.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* What happens inside zones. */
struct lp_zone_costs {
    uint64_t allocations, allocated_bytes, samples, cpu, lock_wait;
};

/* How much more there may have been in a range, of calls that were only tallied and may lie on either side of its ends.
 */
struct lp_zone_uncertainty {
    uint64_t count, total, self;
};

struct lp_zone_figures {
    struct lp_timed_calls calls;
    uint64_t total, self; /* the first, like the costs, counts a call within another of the zone's only once */
    struct lp_zone_costs inside;
    struct lp_zone_uncertainty uncertain;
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

    bool keeps_paths;
    LP_VECTOR(struct lp_zone_path) paths; /* from 1 */

    struct lp_map place_of_wait, place_of_path;
    LP_VECTOR(struct lp_zone_track *) track_of_thread;
    struct lp_map tracks_of_process;
};

/* pre: the catalog's threads and zones include those of the events. */
void lp_zone_profile_take(struct lp_zone_profile *profile, const struct lp_catalog *catalog, uint32_t process,
                          const struct lp_event *events, size_t count);
void lp_zone_profile_add_uncertainty(struct lp_zone_profile *profile, uint32_t zone, struct lp_zone_uncertainty more);

/* Of all the zones. */
struct lp_zone_uncertainty lp_zone_profile_uncertainty(const struct lp_zone_profile *profile);

void lp_zone_profile_end_process(struct lp_zone_profile *profile, uint32_t process);
void lp_zone_profile_deinit(struct lp_zone_profile *profile);
