/* A late agent gets at the allocator by a jump at the start of each of its functions. To redirect imports would miss
 * the pointers to free() that the program has stored, and would make them differ from new ones.
 * Context: the injector holds the other threads; lp_is_detoured() is signal-safe. */
#pragma once

#include "agent/guest.h"

/* Makes a thunk jump to the agent's hook of the function that is to be patched at `patched`. */
void lp_detour_prepare(uintptr_t patched, uint8_t *thunk);

/* That patch is in place, so the hook must go on to the function's moved instructions. */
void lp_detour_begin(uintptr_t patched, uintptr_t body);

/* pre: the patches are gone. */
void lp_detours_end(void);

/* True too if a heap thunk does the job. */
bool lp_is_detoured(const char *name);
