/* Tells the collector which arena (wire/heap_role.h) each block is in, so that it can free them all when the program
 * does. `arguments` are those of the hooked call.
 * Context: signal-safe; the thread is in the allocator, and its vector registers need not be saved. */
#pragma once

#include "agent/heap.h"

/* Before and after a call that is about an arena. */
void lp_arena_call_begin(struct lp_heap_role role, const uint64_t *arguments);
void lp_arena_call_end(struct lp_heap_role role, const uint64_t *arguments, uintptr_t result);

/* A new block has been recorded. */
static LP_ALWAYS_INLINE void lp_arena_note_block(struct lp_heap_role role, const uint64_t *arguments,
                                                 const void *block) {
    enum {
        MALLOCX_ARENA_SHIFT = 20 /* the flags hold the arena's index plus one */
    };
    uintptr_t arena = role.arena ? arguments[role.arena - 1] : 0;
    if (role.arena_style == LP_ARENA_BY_FLAGS_OR_DEFAULT)
        arena = (uint32_t)arena >> MALLOCX_ARENA_SHIFT;
    if (!arena)
        arena = lp_self.thread->allocator.chosen_arenas[role.arena_style];
    if (LP_UNLIKELY(arena))
        lp_heap_note(LP_BLOCK_IS_IN_ARENA, (uintptr_t)block, arena);
}
