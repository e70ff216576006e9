/* What the collector asks of the planner of function hooks, and what it gets. The agent sees only the bundle.
 * Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/heap_role.h"
#include "wire/patches.h"
#include "wire/records.h"

enum lp_value_type {
    LP_VALUE_NONE,
    LP_VALUE_INT,
    LP_VALUE_LONG
};

/* The user's pools follow these. */
enum {
    LP_POOL_HEAP,
    LP_POOL_MMAP,
    LP_HOOKED_POOLS_MAX = 16, /* those of instrumented code come last */
    LP_POOLS_MAX = 64
};

/* What a call of the function means. Arguments are counted from 1, and 0 stands for "none". */
struct lp_hook_purpose {
    bool is_zone, is_wait, ends_frame, has_stack;
    bool is_detour;      /* and then nothing else */
    bool is_part;        /* split off by the compiler, so it may be only the rest of a call */
    bool loops_to_entry; /* so to arrive by a jump from itself is no new call */
    uint8_t value_argument, value_type, text_argument, result_type;
    uint32_t family; /* the same for a function and its clones, but not for its overloads */
    struct lp_allocator_role {
        uint8_t pool;
        uint8_t pointer, size, count; /* with the first two it resizes; with neither it hands out nothing */
        bool size_is_int, count_is_int;
    } allocator;              /* as the user has described it */
    struct lp_heap_role heap; /* from limpet's own table */
};

static inline bool lp_is_allocator(struct lp_allocator_role role) {
    return role.pointer || role.size;
}

static inline bool lp_is_recorded_as_call(const struct lp_hook_purpose *purpose) {
    return purpose->is_zone || purpose->ends_frame || lp_is_allocator(purpose->allocator);
}

/* What the agent must send with each call. */
static inline uint16_t lp_hook_flags(const struct lp_hook_purpose *purpose) {
    if (purpose->is_detour)
        return LP_HOOK_IS_DETOUR;
    struct lp_allocator_role role = purpose->allocator;
    bool takes_arguments = lp_is_allocator(role) || purpose->value_argument || purpose->text_argument;
    return (uint16_t)((purpose->has_stack || role.size ? LP_HOOK_TAKES_STACK : 0) |
                      (takes_arguments ? LP_HOOK_TAKES_ARGUMENTS : 0) |
                      (purpose->text_argument ? LP_HOOK_TAKES_TEXT : 0) |
                      (lp_is_allocator(role) ? LP_HOOK_ALLOCATES : 0));
}

struct lp_planned_hook {
    char *name;
    const char *refusal; /* static text that follows the name; NULL if it is hooked */
    struct lp_hook_purpose purpose;
    uint64_t address;
    bool is_optional; /* nothing is lost if it is refused */
};

/* How much shows of a chosen function's inlined calls. Stored in captures, so the order is fixed. */
enum lp_inlining {
    LP_INLINED_WITH_FRAMES,    /* stacks have them */
    LP_INLINED_WITH_TAIL_CALL, /* but for what that calls */
    LP_INLINED_WITHOUT_FRAMES,
    LP_INLINING_UNKNOWN, /* there is no DWARF to tell whether it has any */
    LP_INLINING_COUNT
};

struct lp_hook_plan {
    uint8_t *bundle; /* NULL if nothing is hooked */
    size_t bundle_size;
    struct lp_planned_hook *hooks; /* their ids count up from the request's first */
    size_t hook_count;
    struct lp_moved_instruction *moved; /* in order */
    size_t moved_count;

    bool has_allocator;                               /* hooked or not */
    const char *allocators[LP_MODULE_ALLOCATORS_MAX]; /* the static names of those that are hooked */
    size_t allocator_count;
    bool covers_malloc, is_allocator_library;
    bool is_linked_in; /* one of them is, so that the compiler may have inlined some calls */
};

struct lp_hook_request {
    int fd; /* the module's file, which stays the caller's */
    const char *path;
    uint32_t flags; /* enum lp_plan_flag */
    uint32_t first_id;
};

struct lp_hook_planner {
    /* The plan stays the planner's. */
    const struct lp_hook_plan *(*plan)(void *context, const struct lp_hook_request *request);
    void *context;
};
