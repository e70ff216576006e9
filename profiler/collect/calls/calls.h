/* Pairs the entries and returns of an image's hooked functions by their stack pointers, and turns them into zones,
 * frames and the blocks of pools. It repairs what longjmp and exceptions skip, and keeps coroutines apart.
 * Ownership: a lane owns its own two fibers, and the image all the others.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"
#include "profiler/collect/calls/brief_calls.h"
#include "profiler/event/event.h"
#include "wire/records.h"

struct lp_image;
struct lp_lane;
struct lp_stream;

struct lp_call_arguments {
    uint64_t values[LP_ARGUMENTS_MAX];
    bool has_text;
    char text[LP_TEXT_SIZE_MAX + 1];
};

struct lp_open_call {
    uint64_t sp, start;
    uint64_t inner_time, hidden_time; /* of the zones directly inside it: all of them, and those that were tallied */
    uint64_t value, size;
    char *text; /* until it is shown; or NULL */
    uint32_t hook;
    uint32_t zone; /* 0 if it is none, or only the rest of the call around it */
    uint32_t stack;
    uint32_t token;       /* that of a scope, which has no hook; otherwise 0 */
    bool is_in_allocator; /* it is the outermost call of its pool */
    bool is_paused;       /* it may free a block that was recorded, but its own is not */
    bool is_plain;        /* it came by plain_calls.h */
};

struct lp_fiber {
    LP_VECTOR(struct lp_open_call) calls;
    size_t shown;       /* how many of the outer ones the sinks know of */
    uint64_t last_seen; /* when it was last known to run */
    uint64_t top;
    uint32_t number, users, waits;
};

struct lp_lane_calls {
    struct lp_fiber own, interrupt; /* the second is for the nested ring */
    struct lp_fiber *current;       /* that of the stack which the thread is on */
    struct lp_fiber *named;         /* the one that instrumented code says it is on, or NULL */
    uint32_t announced;             /* the fiber that the sinks take the thread to be on */
};

/* Where instrumented zones go, and all that happens outside hooked calls. */
static inline struct lp_fiber *lp_lane_fiber(const struct lp_lane_calls *calls) {
    return calls->named ? calls->named : calls->current;
}

static inline bool lp_call_is_inside_own_zone(const struct lp_fiber *fiber, const struct lp_open_call *call) {
    for (const struct lp_open_call *outer = call; outer-- > fiber->calls.items;)
        if (outer->zone == call->zone)
            return true;
    return false;
}

struct lp_image_calls {
    struct lp_map fiber_of_top;
    LP_VECTOR(uint32_t) spare_numbers;
    uint32_t last_number;
    uint32_t notices_given; /* a bit for each */

    uint64_t min_zone;
    struct lp_brief_calls brief;
};

void lp_lane_calls_init(struct lp_lane_calls *calls);
void lp_lane_calls_deinit(struct lp_lane_calls *calls);
void lp_image_calls_deinit(struct lp_image_calls *calls);

/* Each takes a record's fields, and is false if they make no sense. */
bool lp_calls_enter(struct lp_image *image, struct lp_stream *stream, uint64_t sp, uint64_t hook_and_stack);
bool lp_calls_leave(struct lp_image *image, struct lp_stream *stream, uint64_t sp, uint64_t result);
void lp_calls_jump(struct lp_image *image, struct lp_lane *lane, uint64_t sp);
void lp_calls_switch(struct lp_image *image, struct lp_lane *lane, uint64_t top);

/* The thread is no longer in a signal handler that interrupted the agent, however it left that. */
void lp_calls_end_interrupt(struct lp_image *image, struct lp_lane *lane);

/* The lane's thread is dead. */
void lp_calls_end_thread(struct lp_image *image, struct lp_lane *lane);
void lp_calls_finish(struct lp_image *image);

/* With --min-zone, a call is held back until it proves slow or something happens in it. This shows the lane's. */
void lp_calls_show(struct lp_image *image, struct lp_lane *lane);

/* Shows the calls that have been open for long enough, and now and then the tallies. */
void lp_calls_catch_up(struct lp_image *image);

/* For instrumented zones. The first two are about the innermost call on lp_lane_fiber(). A key of 0
 * leaves the fiber. */
void lp_calls_end_innermost(struct lp_image *image, struct lp_lane *lane);
void lp_calls_describe(struct lp_image *image, struct lp_lane *lane, struct lp_event detail);
void lp_calls_enter_named_fiber(struct lp_image *image, struct lp_lane *lane, uint64_t key, uint32_t name);
