/* Tracy's C API, on top of the agent. These files make the drop-in libraries. On Linux they are also part of the agent,
 * which puts them in place of a Tracy client that the program is linked to.
 * Context: any thread, and constructors; they take no lock and use none of the program's heap. */
#pragma once

#include <stdatomic.h>

#include "agent/instrumentation/api.h"
#include "machine.h"

#define LP_TRACY_PREFIX "___tracy_"

struct lp_tracy_function {
    const char *name; /* without the prefix; NULL ends a list */
    void (*function)(void);
};

/* Each file ends with this. `FUNCTIONS(X)` has X(name, implementation) for each of its functions. */
#ifdef LP_DROP_IN_EXPORT
#define LP_TRACY_EXPORT(name, function)                                                                                \
    LP_DROP_IN_EXPORT extern __typeof__(function) ___tracy_##name __attribute__((alias(#function)));
#define LP_TRACY_OFFER(list, FUNCTIONS) FUNCTIONS(LP_TRACY_EXPORT)
#else
#define LP_TRACY_ENTRY(name, function) {#name, (void (*)(void))function},
#define LP_TRACY_OFFER(list, FUNCTIONS) const struct lp_tracy_function list[] = {FUNCTIONS(LP_TRACY_ENTRY){0}};
#endif

extern const struct lp_tracy_function lp_tracy_zones[], lp_tracy_notes[], lp_tracy_life[], lp_tracy_gpu[],
    lp_tracy_locks[], lp_tracy_pools[], lp_tracy_pools_0_13[], lp_tracy_pools_0_14[];

/* NULL if there is no agent to be had. Each platform has its own. */
const struct lp_instrumentation *lp_tracy_find_agent(void);

/* Names the calling thread to the system, as Tracy's client does. */
void lp_tracy_name_thread(const char *name);

extern LP_INTERNAL _Atomic(const struct lp_instrumentation *) lp_tracy_found_agent;

/* The first call looks for it, and so may start a collector. */
static LP_ALWAYS_INLINE const struct lp_instrumentation *lp_tracy_agent(void) {
    const struct lp_instrumentation *agent = atomic_load_explicit(&lp_tracy_found_agent, memory_order_acquire);
    if (LP_UNLIKELY(!agent))
        lp_tracy_found_agent = agent = lp_tracy_find_agent();
    return agent;
}

/* Inlined, so that a frame in the note stays live. */
static LP_ALWAYS_INLINE void lp_tracy_send(struct lp_note note) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    if (agent)
        agent->note(&note);
}

/* For a note or a zone that has a stack only if the program asks. Stacks are always whole. */
#define LP_TRACY_FRAME_IF(depth) ((depth) > 0 ? LP_OWN_FRAME() : 0)

static LP_ALWAYS_INLINE void lp_tracy_allocate(const void *block, size_t size, const char *pool) {
    lp_tracy_send(
        (struct lp_note){LP_NOTE_ALLOCATE, {(uintptr_t)block, size}, pool, LP_UP_TO_NUL, NULL, LP_OWN_FRAME()});
}

static inline void lp_tracy_free(const void *block, const char *pool) {
    lp_tracy_send((struct lp_note){LP_NOTE_FREE, {(uintptr_t)block}, pool, LP_UP_TO_NUL});
}

/* The only functions that two versions have under one name with different arguments. */
#define LP_TRACY_NAMED_POOL_FUNCTIONS(X)                                                                               \
    X(emit_memory_alloc_named, allocate)                                                                               \
    X(emit_memory_alloc_callstack_named, allocate_with_stack)                                                          \
    X(emit_memory_free_named, release)                                                                                 \
    X(emit_memory_free_callstack_named, release_with_stack)
