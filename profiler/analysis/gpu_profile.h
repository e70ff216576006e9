/* Adds up GPU zones, by the GPU's own times. Ownership: a zeroed one is empty, and owns its storage.
 * Context: the source's thread. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "profiler/analysis/timed_calls.h"
#include "profiler/event/event.h"

struct lp_gpu_zone_figures {
    uint32_t zone;
    uint8_t context;
    uint64_t total, self; /* the first counts a call within another of the zone's only once */
    struct lp_timed_calls calls;
    uint64_t open;
};

struct lp_open_gpu_zone {
    struct lp_gpu_zone_figures *figures;
    uint64_t start, inner_time;
};

struct lp_gpu_profile {
    LP_VECTOR(struct lp_gpu_zone_figures *) zones; /* one may have no calls, if the capture was cut short */
    uint32_t name_of_context[1 << LP_GPU_BITS];    /* strings */

    LP_VECTOR(struct lp_open_gpu_zone) open;
    struct lp_map figures_of_zone;
};

/* Ignores the events that are not about a GPU. */
void lp_gpu_profile_take(struct lp_gpu_profile *profile, const struct lp_event *event);
void lp_gpu_profile_deinit(struct lp_gpu_profile *profile);
