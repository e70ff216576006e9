/* The arena (wire/arena.h), from its owner's side. Context: the collector's thread. */
#pragma once

#include "base/error.h"
#include "wire/arena.h"
#include "wire/linux/handshake.h"

struct lp_shared_memory {
    int fd;
    uint32_t slot_count;
    struct lp_arena *arena;
};

/* Makes as many slots as the limits on address space and file size allow. Needs no deinit if it fails. */
struct lp_error *lp_shared_memory_init(struct lp_shared_memory *memory, const struct lp_address *address);
void lp_shared_memory_deinit(struct lp_shared_memory *memory);

/* Maps an empty file of the arena's name for good, which leads to the collector and holds none of its memory. */
void lp_shared_memory_leave_signpost(const struct lp_address *address);

/* Takes the lock by which agents notice the calling thread's death. */
void lp_shared_memory_hold(struct lp_shared_memory *memory);
