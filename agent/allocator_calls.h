/* What a thread keeps about its calls of the allocators that are hooked by their own names. A zeroed one is ready.
 * Context: its own thread. */
#pragma once

#include <stddef.h>

#include "wire/heap_role.h"
#include "wire/records.h"

struct lp_allocator_calls {
    uintptr_t released; /* the block that the call in progress was given, or 0 */

    /* The latest allocation, whose size may yet become the usable one. */
    uintptr_t latest_block;
    uint64_t latest_site;
    struct lp_allocation_record *latest_record; /* or NULL */
    uint32_t latest_chunk;                      /* how many chunks the ring had left then */

    uintptr_t chosen_arenas[LP_ARENA_STYLE_COUNT]; /* 0 for the one that the thread began with */
    uintptr_t first_arena;                         /* that one's handle, once it is known */
};
