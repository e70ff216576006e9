/* Finds the memory that glibc keeps for its allocator and for threads, by the shapes of its structures. What is not
 * recognised stays a root. Context: the scanning thread, with the others parked. */
#pragma once

#include "agent/linux/leaks/memory_map.h"

/* Visits each range out of which the allocator cuts blocks. */
void lp_each_glibc_heap(const struct lp_memory_map *map, void (*visit)(struct lp_range heap, void *context),
                        void *context);

/* The main arena's pointers to free chunks, some of which are stale; or an empty range. */
struct lp_range lp_glibc_main_bins(void);

/* Whether this descriptor's stack is kept for a later thread, so that its own has been joined or was detached. */
bool lp_glibc_has_cached_stack(const struct lp_memory_map *map, uintptr_t descriptor);
