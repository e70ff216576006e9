/* What the scan for leaks needs done to each new block. An old pointer would hide a leak, and they are left in two
 * places: in the memory that the block is made of, and on the dead stack, where the allocator and the hook have had the
 * block's address and later frames will leave words unwritten. Context: signal-safe; after lp_heap_leave(). */
#pragma once

#include "agent/agent.h"

void *lp_prepare_new_block(void *block, size_t kept, size_t size, const char *function, uintptr_t return_address);

/* The same for a block of malloc's, of which realloc() may later copy more than was asked for. */
void *lp_prepare_malloc_block(void *block, size_t kept, size_t size, const char *function, uintptr_t return_address);

/* The last step of a hook, so that its own frame is cleared too. Returns `block`, which may be NULL. Its first `kept`
 * bytes are left alone. `function` is the name that the program has called, and must last. */
static LP_ALWAYS_INLINE void *lp_new_block(void *block, size_t kept, size_t size, const char *function) {
    if (LP_LIKELY(!lp_agent.settings.scans_leaks))
        return block;
    return lp_prepare_new_block(block, kept, size, function, (uintptr_t)__builtin_return_address(0));
}

static LP_ALWAYS_INLINE void *lp_new_malloc_block(void *block, size_t kept, size_t size, const char *function) {
    if (LP_LIKELY(!lp_agent.settings.scans_leaks))
        return block;
    return lp_prepare_malloc_block(block, kept, size, function, (uintptr_t)__builtin_return_address(0));
}

/* How much of a block of malloc's realloc() would keep: 0 of NULL, and SIZE_MAX if the allocator does not say. */
size_t lp_kept_by_realloc(void *block);
