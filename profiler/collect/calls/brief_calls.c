/* The calls that --min-zone leaves out are counted by zone and class of duration, so every figure still covers them. */
#include "profiler/collect/image.h"
#include "profiler/event/duration_class.h"

static void emit(struct lp_image *image, const struct lp_lane *lane, struct lp_brief_calls *tally) {
    uint8_t kind = tally->is_inner ? LP_EVENT_INNER_TALLY : LP_EVENT_ZONE_TALLY;
    if (tally->count > 0)
        lp_image_emit(image, lane,
                      (struct lp_event){0, tally->self_time, tally->time, tally->count, 0, kind, tally->zone});
    tally->time = tally->self_time = tally->count = 0;
}

void lp_brief_call_tally(struct lp_image *image, const struct lp_lane *lane, struct lp_brief_calls call) {
    struct lp_image_calls *calls = &image->calls;
    LP_VECTOR_EXTEND(&calls->longest_brief, (size_t)call.zone + 1);
    if (call.time > calls->longest_brief.items[call.zone]) { /* by itself, so that the maximum is exact */
        calls->longest_brief.items[call.zone] = call.time;
        emit(image, lane, &call);
        return;
    }
    uint64_t key = lp_pair(call.zone, lp_duration_class(call.time) << 1 | call.is_inner);
    uint64_t place = lp_map_get(&calls->place_of_tally, key);
    if (!place) {
        LP_VECTOR_PUSH(&calls->tallies, {.zone = call.zone, .is_inner = call.is_inner});
        lp_map_put(&calls->place_of_tally, key, place = calls->tallies.count);
    }
    struct lp_brief_calls *tally = &calls->tallies.items[place - 1];
    tally->count++;
    tally->time += call.time;
    tally->self_time += call.self_time;
}

void lp_brief_calls_emit(struct lp_image *image) {
    LP_VECTOR_EACH (tally, &image->calls.tallies)
        emit(image, image->lanes.items[0], tally);
    image->calls.tallied_at = image->time;
}
