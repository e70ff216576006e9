/* The private memory of all areas (area.h), and their signal stacks. The kernel limits a process's mappings, of which
 * each of the program's threads needs two. So areas are mapped in groups, each as large as all before it.
 * Context: signal-safe and lock-free. */
#pragma once

#include "agent/guest.h"

struct lp_area;

/* Adds one, which is zeroed. False if the limits allow no more. */
bool lp_area_add(void);

/* All that there are, in no order; NULL after the last. */
struct lp_area *lp_area_at(size_t index);

size_t lp_area_count(void);

/* How much of an area is mapped. */
size_t lp_area_size(void);

/* LP_SIGNAL_STACK_SIZE bytes, which a fork does not wipe. */
void *lp_area_signal_stack(const struct lp_area *area);

/* Whether the address is in a group, in use or not. */
bool lp_is_area_memory(uintptr_t address);

/* Unmaps all but lp_area_size() of an area. pre: lp_agent.is_short_of_memory, and its thread knows that. */
void lp_area_shrink(struct lp_area *area);

/* The same for the areas of the last group that have not been added. pre: it has not been done before. */
void lp_area_shrink_spares(size_t first);
