/* The short way through profiler/collect/calls/calls.h, for a call that is a zone and nothing else, and that simply
 * returns. Each function is false, and has changed nothing, if the call is not of that kind. Context: the collector's
 * thread. */
#pragma once

#include "profiler/collect/image.h"

/* The stream's fiber, or NULL if that needs more thought. */
static inline struct lp_fiber *lp_plain_fiber(const struct lp_image *image, const struct lp_stream *stream) {
    const struct lp_lane_calls *calls = &stream->lane->calls;
    bool is_plain = stream == &stream->lane->events && !calls->interrupt.calls.count && !image->calls.min_zone &&
                    calls->announced == calls->current->number && !calls->named;
    return LP_LIKELY(is_plain) ? calls->current : NULL;
}

static inline bool lp_plain_enter(struct lp_image *image, const struct lp_stream *stream, uint64_t sp,
                                  uint64_t hook_and_stack) {
    const struct lp_hook_table *table = &image->collection->hooks;
    struct lp_fiber *fiber = lp_plain_fiber(image, stream);
    uint32_t id = (uint32_t)(hook_and_stack >> 32);
    if (LP_UNLIKELY(!fiber || (uint32_t)hook_and_stack || id >= table->hooks.count || !table->hooks.items[id].is_plain))
        return false;
    size_t count = fiber->calls.count;
    if (LP_UNLIKELY(count == fiber->calls.capacity || (count && fiber->calls.items[count - 1].sp <= sp)))
        return false;
    uint32_t zone = table->hooks.items[id].zone;
    fiber->calls.items[count] = (struct lp_open_call){sp, image->time, .hook = id, zone, .is_plain = true};
    fiber->calls.count = fiber->shown = count + 1;
    fiber->last_seen = image->time;
    lp_image_emit(image, stream->lane, (struct lp_event){.kind = LP_EVENT_ZONE_BEGIN, zone});
    return true;
}

static inline bool lp_plain_leave(struct lp_image *image, const struct lp_stream *stream, uint64_t sp) {
    struct lp_fiber *fiber = lp_plain_fiber(image, stream);
    if (LP_UNLIKELY(!fiber || fiber->calls.count == 0))
        return false;
    size_t count = fiber->calls.count - 1;
    if (LP_UNLIKELY(fiber->calls.items[count].sp != sp || !fiber->calls.items[count].is_plain))
        return false;
    fiber->calls.count = fiber->shown = count;
    fiber->last_seen = image->time;
    lp_image_emit(image, stream->lane, (struct lp_event){.kind = LP_EVENT_ZONE_END});
    return true;
}
