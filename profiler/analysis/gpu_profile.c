#include "profiler/analysis/gpu_profile.h"

#include "base/memory.h"

static void begin(struct lp_gpu_profile *profile, const struct lp_event *event) {
    uint64_t key = lp_pair(event->subject, (uint8_t)event->address);
    struct lp_gpu_zone_figures *figures = lp_map_get_pointer(&profile->figures_of_zone, key);
    if (!figures) {
        lp_map_put_pointer(&profile->figures_of_zone, key, figures = LP_NEW(struct lp_gpu_zone_figures));
        *figures = (struct lp_gpu_zone_figures){event->subject, (uint8_t)event->address};
        LP_VECTOR_PUSH(&profile->zones, figures);
    }
    figures->open++;
    LP_VECTOR_PUSH(&profile->open, {figures, event->amount});
}

static void end(struct lp_gpu_profile *profile, const struct lp_event *event) {
    struct lp_open_gpu_zone *zone = &profile->open.items[--profile->open.count];
    struct lp_gpu_zone_figures *figures = zone->figures;
    uint64_t duration = event->amount - LP_MIN(event->amount, zone->start);
    lp_timed_calls_add(&figures->calls, &(struct lp_call){zone->start, duration, .thread = event->thread});
    figures->total += --figures->open == 0 ? duration : 0;
    figures->self += duration - LP_MIN(duration, zone->inner_time);
    if (profile->open.count > 0)
        zone[-1].inner_time += duration;
}

void lp_gpu_profile_take(struct lp_gpu_profile *profile, const struct lp_event *event) {
    if (event->kind == LP_EVENT_GPU_BEGIN)
        begin(profile, event);
    else if (event->kind == LP_EVENT_GPU_END && profile->open.count > 0)
        end(profile, event);
    else if (event->kind == LP_EVENT_GPU_CONTEXT && event->subject)
        profile->name_of_context[(uint8_t)event->address] = event->subject;
}

void lp_gpu_profile_deinit(struct lp_gpu_profile *profile) {
    LP_VECTOR_EACH (figures, &profile->zones) {
        lp_durations_deinit(&(*figures)->calls.durations);
        free(*figures);
    }
    LP_VECTOR_DEINIT(&profile->zones);
    LP_VECTOR_DEINIT(&profile->open);
    lp_map_deinit(&profile->figures_of_zone);
}
