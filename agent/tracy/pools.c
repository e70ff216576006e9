/* The memory functions that all versions can share, since what differs comes last. Every block gets its stack. */
#include "agent/tracy/client.h"

static void allocate(const void *block, size_t size) {
    lp_tracy_allocate(block, size, NULL);
}

static void release(const void *block) {
    lp_tracy_free(block, NULL);
}

static void discard(const char *pool) {
    lp_tracy_send((struct lp_note){LP_NOTE_DISCARD, .text = pool, LP_UP_TO_NUL});
}

#define FUNCTIONS(X)                                                                                                   \
    X(emit_memory_alloc, allocate)                                                                                     \
    X(emit_memory_alloc_callstack, allocate)                                                                           \
    X(emit_memory_free, release)                                                                                       \
    X(emit_memory_free_callstack, release)                                                                             \
    X(emit_memory_discard, discard)                                                                                    \
    X(emit_memory_discard_callstack, discard)
LP_TRACY_OFFER(lp_tracy_pools, FUNCTIONS)
