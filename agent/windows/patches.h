/* Gets each module's bundle from the collector, and patches the module.
 * Context: own work, with the modules' turn. `ring` is the calling thread's. */
#pragma once

#include "agent/windows/module.h"

void lp_patches_prepare(const struct lp_module *module, struct lp_ring *ring);

/* pre, for these three: no thread runs in the modules. They take no lock. */
void lp_patches_apply(struct lp_ring *ring);
void lp_patches_undo(void);

/* Where a thread that is at `pc` must go on, before code changes either way. */
uintptr_t lp_patches_step_aside(uintptr_t pc);

/* For a module that is being unloaded. */
void lp_patches_drop(uintptr_t module_start);
