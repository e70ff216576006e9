/* Gets each module's hooks from the collector (wire/patches.h), and puts them in place.
 * Context: on a visit, where the module's code cannot be running: during start-up, while the loader is about to run the
 * module's initialisers, or while the injector holds the other threads. */
#pragma once

#include "agent/linux/module.h"

/* The two steps for the modules that are loaded. Between them, a running process needs lp_patches_step_aside(). */
void lp_patches_prepare(void);
void lp_patches_apply(void);

/* Both for one that may have been loaded since. */
void lp_patches_apply_to_newcomer(const struct lp_module *module);

/* Where a thread that is at `pc` must go on, once the patches have been applied or undone. */
uintptr_t lp_patches_step_aside(uintptr_t pc);

/* Whether a thread that is at `pc` is on its way into a hook. */
bool lp_patches_have_thunk_at(uintptr_t pc);

/* Restores the functions' entries, which is safe wherever the threads are. */
void lp_patches_undo(void);

/* Restores the padding too. pre: each thread has stepped aside. */
void lp_patches_retire(void);
