/* Gets each module's hooks from the collector (wire/patches.h), and puts them in place.
 * Context: on a visit, before the module's code can be running: during start-up, or while the loader is about to run
 * the module's initialisers. */
#pragma once

#include "agent/linux/module.h"

/* For the modules that the program starts with. */
void lp_patches_start(void);

/* For one that may have been loaded since. */
void lp_patches_apply_to_newcomer(const struct lp_module *module);
