/* A block has the size that was asked for, unless the program asks a patched allocator for its usable size as soon as
 * it has it, as Redis does: it then owns all of that. The first time, the block's record is corrected in the ring. From
 * then on, the agent asks for the size of each block from that call site before it records one.
 * Context: signal-safe and lock-free; the thread is in the allocator, and its vector registers need not be saved. */
#pragma once

#include "agent/guest.h"

/* The second argument is for sallocx(). */
typedef size_t lp_usable_size_function(const void *block, int flags);

extern LP_INTERNAL _Atomic bool lp_has_usable_sites;

size_t lp_look_up_size_at_site(uint64_t site, const void *block, size_t size);

/* The size that a new block is to have. `site` stands for the call site and the function that it calls. */
static LP_ALWAYS_INLINE size_t lp_size_at_site(uint64_t site, const void *block, size_t size) {
    return LP_LOAD_RELAXED(&lp_has_usable_sites) ? lp_look_up_size_at_site(site, block, size) : size;
}

/* The program has asked `function` about a block. That is NULL for an allocator that is not patched. */
void lp_usable_size_told(const void *block, size_t size, lp_usable_size_function *function);
