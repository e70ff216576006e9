/* C++ new and delete, and C23's sized frees. The standard libraries' call malloc and free, and need no hook. An
 * allocator that brings its own does need them, and gets them by redirecting each module's
 * imports. Exporting the operators would be simpler, but would override those of every plugin in programs that have no
 * such allocator. Context: during start-up, or while the loader runs a library's initialisers. */
#pragma once

#include "agent/linux/module.h"

/* Finds the allocator's operators, and redirects the modules that are loaded. */
void lp_operators_start(void);

void lp_operators_redirect(const struct lp_module *module);
void lp_operators_restore(const struct lp_module *module);
