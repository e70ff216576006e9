/* Keeps the collector told of which code is loaded where. Context: signal-safe; takes no lock. */
#pragma once

#include "agent/ring.h"
#include "unwind_tables.h"

/* The unwind tables of the module that holds `pc`, which is announced through `ring` if it is new. False if there is
 * no such module, or it could not be announced. */
bool lp_module_tables(uintptr_t pc, struct lp_ring *ring, struct lp_unwind_tables *ret);

/* Whether `pc` is in the agent's own code. */
bool lp_is_agent_code(uintptr_t pc);

/* Whether it is in a bundle of hooks, of which only the collector knows what each instruction stands for. */
bool lp_is_moved_code(uintptr_t pc);
