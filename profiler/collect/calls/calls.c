#include "profiler/collect/calls/calls.h"

#include "base/memory.h"
#include "profiler/collect/heap/blocks.h"
#include "profiler/collect/notices.h"

/* A fiber, and the thread that is on it. */
struct track {
    struct lp_image *image;
    struct lp_lane *lane;
    struct lp_fiber *fiber;
};

void lp_lane_calls_init(struct lp_lane_calls *calls) {
    *calls = (struct lp_lane_calls){.current = &calls->own};
}

static void deinit_fiber(struct lp_fiber *fiber) {
    LP_VECTOR_EACH (call, &fiber->calls)
        free(call->text);
    LP_VECTOR_DEINIT(&fiber->calls);
}

void lp_lane_calls_deinit(struct lp_lane_calls *calls) {
    deinit_fiber(&calls->own);
    deinit_fiber(&calls->interrupt);
}

void lp_image_calls_deinit(struct lp_image_calls *calls) {
    LP_MAP_EACH (entry, &calls->fiber_of_top) {
        struct lp_fiber *fiber = lp_map_get_pointer(&calls->fiber_of_top, entry->key);
        deinit_fiber(fiber);
        free(fiber);
    }
    lp_map_deinit(&calls->fiber_of_top);
    LP_VECTOR_DEINIT(&calls->spare_numbers);
    lp_brief_calls_deinit(&calls->brief);
}

static inline const struct lp_hook_purpose *purpose_of(struct track track, const struct lp_open_call *call) {
    static const struct lp_hook_purpose of_scope = {.is_zone = true, .has_stack = true};
    return call->token ? &of_scope : &track.image->collection->hooks.hooks.items[call->hook].purpose;
}

static inline struct lp_open_call *innermost(const struct lp_fiber *fiber) {
    return fiber->calls.count ? &fiber->calls.items[fiber->calls.count - 1] : NULL;
}

static struct track resting_track(struct lp_image *image, struct lp_lane *lane) {
    return (struct track){image, lane, lp_lane_fiber(&lane->calls)};
}

static inline void announce(struct track track) {
    if (LP_LIKELY(track.lane->calls.announced == track.fiber->number))
        return;
    track.lane->calls.announced = track.fiber->number;
    lp_image_emit(track.image, track.lane, (struct lp_event){.kind = LP_EVENT_FIBER, track.fiber->number});
}

static inline void emit(struct track track, struct lp_event event) {
    announce(track);
    lp_image_emit(track.image, track.lane, event);
}

static uint64_t widen(uint64_t value, uint8_t type) {
    return type == LP_VALUE_INT ? (uint64_t)(int32_t)value : value;
}

static void show_details(struct track track, struct lp_open_call *call) {
    uint8_t type = purpose_of(track, call)->value_type;
    if (type)
        emit(track, (struct lp_event){.amount = widen(call->value, type), .kind = LP_EVENT_ZONE_VALUE});
    if (call->text)
        emit(track, (struct lp_event){.kind = LP_EVENT_ZONE_TEXT,
                                      lp_strings_intern(&track.image->collection->catalog->strings, call->text)});
    free(call->text);
    call->text = NULL;
}

static inline void show(struct track track, size_t count) {
    for (struct lp_fiber *fiber = track.fiber; fiber->shown < count; fiber->shown++) {
        struct lp_open_call *call = &fiber->calls.items[fiber->shown];
        if (!call->zone)
            continue;
        const struct lp_hook_purpose *purpose = purpose_of(track, call);
        emit(track, (struct lp_event){.amount = track.image->time - call->start,
                                      purpose->has_stack ? call->stack : 0,
                                      .kind = LP_EVENT_ZONE_BEGIN,
                                      call->zone});
        if (LP_UNLIKELY(purpose->value_type || call->text))
            show_details(track, call);
    }
}

void lp_calls_show(struct lp_image *image, struct lp_lane *lane) {
    show(resting_track(image, lane), lp_lane_fiber(&lane->calls)->calls.count);
}

void lp_calls_describe(struct lp_image *image, struct lp_lane *lane, struct lp_event detail) {
    lp_calls_show(image, lane);
    emit(resting_track(image, lane), detail);
}

/* Returns whether it was only tallied. `result` is NULL if the call did not return. */
static inline bool end_zone(struct track track, struct lp_open_call *call, uint64_t end, const uint64_t *result) {
    struct lp_fiber *fiber = track.fiber;
    uint64_t duration = end - call->start;
    if (fiber->shown < fiber->calls.count && duration < track.image->calls.min_zone) {
        lp_brief_calls_add(track.image,
                           (struct lp_brief_call){call->start, end, duration - LP_MIN(duration, call->inner_time),
                                                  call->zone, lp_call_is_inside_own_zone(fiber, call)});
        return true;
    }
    show(track, fiber->calls.count);
    uint8_t type = purpose_of(track, call)->result_type;
    if (LP_UNLIKELY(type && result))
        emit(track, (struct lp_event){.amount = widen(*result, type), .kind = LP_EVENT_ZONE_RESULT});
    emit(track, (struct lp_event){0, call->hidden_time, track.image->time - end, .kind = LP_EVENT_ZONE_END});
    return false;
}

static void leave_allocator(struct track track, const struct lp_open_call *call, const uint64_t *result) {
    struct lp_allocator_role role = purpose_of(track, call)->allocator;
    track.lane->busy_pools &= ~(1U << role.pool);
    if (!result || !role.size)
        return;
    /* Resizing to nothing may release the block and return NULL. Any other NULL is a failure that leaves it alone. */
    if (role.pointer && (*result || call->size == 0))
        lp_block_resized(track.image, track.lane, role.pool);
    if (*result && !call->is_paused &&
        (role.pool != LP_POOL_HEAP || lp_thinning_keeps_any(&track.image->thinning, call->size)))
        lp_block_allocate(track.image, track.lane, role.pool, *result, (struct lp_block){call->size, call->stack});
}

static inline void close_call(struct track track, uint64_t end, const uint64_t *result) {
    struct lp_fiber *fiber = track.fiber;
    struct lp_open_call *call = innermost(fiber);
    if (LP_UNLIKELY(call->is_in_allocator))
        leave_allocator(track, call, result);
    if (LP_UNLIKELY(call->token))
        lp_scope_note_end(track.image, fiber, end);
    if (call->zone) {
        bool is_tallied = end_zone(track, call, end, result);
        call->inner_time = end - call->start; /* from here on, what it adds to the call around it */
        call->hidden_time = is_tallied ? call->inner_time : 0;
        fiber->waits -= purpose_of(track, call)->is_wait;
    }
    if (LP_UNLIKELY(call->text))
        free(call->text);
    if (--fiber->calls.count > 0) {
        call[-1].inner_time += call->inner_time;
        call[-1].hidden_time += call->hidden_time;
    }
    fiber->shown = LP_MIN(fiber->shown, fiber->calls.count);
}

void lp_calls_end_innermost(struct lp_image *image, struct lp_lane *lane) {
    close_call(resting_track(image, lane), image->time, NULL);
}

/* For a call that may be a scope, which the program has then failed to end. */
static inline void close_any_call(struct track track, uint64_t end, const uint64_t *result, enum lp_repair repair) {
    track.image->instrumented.repairs.of[repair] += innermost(track.fiber)->token != 0;
    close_call(track, end, result);
}

static inline void close_below(struct track track, uint64_t sp, uint64_t end) {
    while (LP_UNLIKELY(track.fiber->calls.count && innermost(track.fiber)->sp < sp))
        close_any_call(track, end, NULL, LP_REPAIR_OVERLAP);
}

/* What was left by no return, and at no known time, ended when its fiber was last seen. */
static void abandon(struct track track) {
    while (track.fiber->calls.count)
        close_any_call(track, track.fiber->last_seen, NULL, LP_REPAIR_LEFT_OPEN);
}

void lp_calls_end_interrupt(struct lp_image *image, struct lp_lane *lane) {
    abandon((struct track){image, lane, &lane->calls.interrupt});
    announce(resting_track(image, lane));
}

static inline struct track track_of(struct lp_image *image, struct lp_stream *stream) {
    struct lp_lane *lane = stream->lane;
    struct lp_fiber *interrupt = &lane->calls.interrupt;
    if (LP_UNLIKELY(stream == &lane->nested)) {
        interrupt->number = interrupt->number ? interrupt->number : ++image->calls.last_number;
        return (struct track){image, lane, interrupt};
    }
    if (LP_UNLIKELY(interrupt->calls.count))
        lp_calls_end_interrupt(image, lane);
    return (struct track){image, lane, lane->calls.current};
}

static void enter_allocator(struct track track, struct lp_open_call *call, const uint64_t *arguments) {
    struct lp_allocator_role role = purpose_of(track, call)->allocator;
    if (track.lane->busy_pools & 1U << role.pool)
        return;
    track.lane->busy_pools |= 1U << role.pool;
    call->is_in_allocator = true;
    uint64_t pointer = role.pointer ? arguments[role.pointer - 1] : 0;
    if (role.size) {
        uint64_t size = arguments[role.size - 1], count = role.count ? arguments[role.count - 1] : 1;
        call->size = (role.size_is_int ? (uint32_t)size : size) * (role.count_is_int ? (uint32_t)count : count);
        track.lane->resizing[role.pool] = pointer;
    } else {
        lp_block_free(track.image, track.lane, role.pool, pointer);
    }
}

static void take_arguments(struct track track, struct lp_open_call *call, const struct lp_call_arguments *arguments,
                           uint32_t flags) {
    const struct lp_hook_purpose *purpose = purpose_of(track, call);
    bool is_counted = flags & LP_ENTER_IN_ALLOCATOR && purpose->allocator.pool == LP_POOL_HEAP;
    call->is_paused = flags & LP_ENTER_PAUSED;
    if (lp_is_allocator(purpose->allocator) && !is_counted)
        enter_allocator(track, call, arguments->values);
    if (purpose->value_argument)
        call->value = arguments->values[purpose->value_argument - 1];
    if (purpose->text_argument && arguments->has_text)
        call->text = lp_strdup(arguments->text);
}

/* A tail call nests in the call that it ends. Where they go round in a cycle, each round replaces the one before. */
static void end_earlier_round(struct track track, uint64_t sp, uint32_t hook) {
    const struct lp_fiber *fiber = track.fiber;
    for (size_t at = fiber->calls.count; at > 0 && fiber->calls.items[at - 1].sp == sp; at--) {
        if (fiber->calls.items[at - 1].hook != hook || fiber->calls.items[at - 1].token)
            continue;
        while (fiber->calls.count >= at)
            close_any_call(track, track.image->time, NULL, LP_REPAIR_OVERLAP);
        return;
    }
}

/* Whether this is a part or a clone of the function around it, and so no new call of that. */
static inline bool continues(struct track track, const struct lp_hook *hook, bool is_by_jump) {
    const struct lp_open_call *outer = innermost(track.fiber);
    if (LP_LIKELY(!is_by_jump && !hook->purpose.is_part) || !outer || outer->token)
        return false;
    const struct lp_hook *outer_hook = &track.image->collection->hooks.hooks.items[outer->hook];
    return outer_hook->zone == hook->zone && outer_hook->purpose.family == hook->purpose.family && outer_hook != hook &&
           (is_by_jump || !outer_hook->purpose.is_part);
}

static void close_unwatched(struct track track, enum lp_notice why) {
    struct lp_image *image = track.image;
    close_call(track, image->time, NULL);
    if (!(image->calls.notices_given & 1U << why))
        lp_warn_of_notice(image->collection->catalog, image->process, why);
    image->calls.notices_given |= 1U << why;
}

bool lp_calls_enter(struct lp_image *image, struct lp_stream *stream, uint64_t sp, uint64_t hook_and_stack) {
    uint32_t id = (uint32_t)(hook_and_stack >> 32), flags = (uint16_t)(hook_and_stack >> 16);
    if (LP_UNLIKELY(id >= image->collection->hooks.hooks.count))
        return false;
    struct lp_hook *hook = &image->collection->hooks.hooks.items[id];
    if (LP_UNLIKELY(hook->new_entry))
        lp_hook_meet(hook, &image->collection->code);
    const struct lp_hook_purpose *purpose = &hook->purpose;
    struct track track = track_of(image, stream);
    struct lp_fiber *fiber = track.fiber;
    bool is_by_jump = flags & LP_ENTER_BY_JUMP;
    close_below(track, sp + !is_by_jump, fiber->last_seen);
    fiber->last_seen = image->time;
    if (is_by_jump && purpose->loops_to_entry && fiber->calls.count && innermost(fiber)->hook == id)
        return true;
    if (is_by_jump)
        end_earlier_round(track, sp, id);

    bool is_new =
        !(flags & LP_ENTER_PAUSED) && !continues(track, hook, is_by_jump) && !(purpose->is_wait && fiber->waits);
    if (LP_UNLIKELY(purpose->ends_frame && is_new))
        lp_end_frame(image, track.lane);
    fiber->waits += purpose->is_wait && is_new;
    LP_VECTOR_PUSH(&fiber->calls, {sp, image->time, .hook = id, is_new ? hook->zone : 0});
    if (LP_UNLIKELY(hook->has_details)) {
        innermost(fiber)->stack = lp_stream_stack(stream, (uint16_t)hook_and_stack);
        take_arguments(track, innermost(fiber), &stream->arguments, flags);
    }
    if (LP_LIKELY(!image->calls.min_zone))
        show(track, fiber->calls.count);
    if (LP_UNLIKELY(flags & LP_ENTER_UNWATCHED))
        close_unwatched(track, flags & LP_ENTER_FROM_GENERATED ? LP_NOTICE_GENERATED_CALLER
                               : flags & LP_ENTER_TOO_DEEP     ? LP_NOTICE_TOO_DEEP
                                                               : LP_NOTICE_NO_STUBS);
    return true;
}

bool lp_calls_leave(struct lp_image *image, struct lp_stream *stream, uint64_t sp, uint64_t result) {
    struct track track = track_of(image, stream);
    close_below(track, sp, track.fiber->last_seen);
    while (track.fiber->calls.count && innermost(track.fiber)->sp == sp)
        close_any_call(track, image->time, &result, LP_REPAIR_OVERLAP);
    track.fiber->last_seen = image->time;
    if (track.fiber == track.lane->calls.current || !track.fiber->calls.count)
        announce(resting_track(image, track.lane));
    return true;
}

void lp_calls_jump(struct lp_image *image, struct lp_lane *lane, uint64_t sp) {
    struct track track = track_of(image, &lane->events);
    close_below(track, sp, track.fiber->last_seen = image->time);
    announce(resting_track(image, lane));
}

static struct lp_fiber *fiber_at(struct lp_image_calls *calls, uint64_t top) {
    struct lp_fiber *fiber = lp_map_get_pointer(&calls->fiber_of_top, top);
    if (!fiber) {
        fiber = LP_NEW(struct lp_fiber);
        fiber->top = top;
        fiber->number = calls->spare_numbers.count ? calls->spare_numbers.items[--calls->spare_numbers.count]
                                                   : ++calls->last_number;
        lp_map_put_pointer(&calls->fiber_of_top, top, fiber);
    }
    fiber->users++;
    return fiber;
}

/* Most coroutines are never seen again once nothing is open on them. */
static void let_go(struct lp_image_calls *calls, struct lp_fiber *fiber) {
    if (!fiber->top || --fiber->users > 0 || fiber->calls.count > 0)
        return;
    lp_map_remove(&calls->fiber_of_top, fiber->top);
    LP_VECTOR_PUSH(&calls->spare_numbers, fiber->number);
    deinit_fiber(fiber);
    free(fiber);
}

void lp_calls_switch(struct lp_image *image, struct lp_lane *lane, uint64_t top) {
    struct lp_fiber *previous = lane->calls.current;
    previous->last_seen = image->time;
    lane->calls.current = top ? fiber_at(&image->calls, top) : &lane->calls.own;
    let_go(&image->calls, previous);
    announce(resting_track(image, lane));
}

/* A named fiber lasts, and has a number that no other has had. */
void lp_calls_enter_named_fiber(struct lp_image *image, struct lp_lane *lane, uint64_t key, uint32_t name) {
    lp_lane_fiber(&lane->calls)->last_seen = image->time;
    lane->calls.named = key ? lp_map_get_pointer(&image->calls.fiber_of_top, key) : NULL;
    if (key && !lane->calls.named) {
        lp_map_put_pointer(&image->calls.fiber_of_top, key, lane->calls.named = LP_NEW(struct lp_fiber));
        lane->calls.named->number = ++image->calls.last_number;
        lp_image_emit(image, lane,
                      (struct lp_event){.amount = image->calls.last_number, .kind = LP_EVENT_FIBER_NAME, name});
    }
    announce(resting_track(image, lane));
}

void lp_calls_end_thread(struct lp_image *image, struct lp_lane *lane) {
    abandon((struct track){image, lane, &lane->calls.interrupt});
    abandon((struct track){image, lane, &lane->calls.own});
    let_go(&image->calls, lane->calls.current);
    lane->calls.current = &lane->calls.own;
    lane->calls.named = NULL;
    lane->calls.announced = 0;
}

void lp_calls_finish(struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes)
        (*lane)->calls.own.last_seen = (*lane)->calls.current->last_seen = lp_lane_fiber(&(*lane)->calls)->last_seen =
            image->time;
    LP_MAP_EACH (entry, &image->calls.fiber_of_top) {
        struct lp_fiber *fiber = lp_map_get_pointer(&image->calls.fiber_of_top, entry->key);
        if (fiber)
            abandon((struct track){image, image->lanes.items[0], fiber});
    }
    LP_VECTOR_EACH (lane, &image->lanes)
        lp_calls_end_thread(image, *lane);
    lp_brief_calls_flush(image);
}

void lp_calls_catch_up(struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes) {
        struct lp_fiber *fiber = lp_lane_fiber(&(*lane)->calls);
        size_t count = fiber->shown;
        while (count < fiber->calls.count && image->time - fiber->calls.items[count].start >= image->calls.min_zone)
            count++;
        show((struct track){image, *lane, fiber}, count);
    }
    lp_brief_calls_catch_up(image);
}
