/* LeakSanitizer's interface, for programs that call it wherever it is present. The agent exports none of it, and offers
 * it only with --leaks and where no sanitizer does. Context: signal-safe unless a function says otherwise. */
#pragma once

#include "agent/linux/module.h"

/* Binds the modules that are loaded. Context: start-up. */
void lp_lsan_start(void);

/* Fills in the module's weak imports that the loader has left empty. Context: as for agent/linux/imports.h. */
void lp_lsan_bind(const struct lp_module *module);

/* The agent's function of this name, for a program that finds none elsewhere; or NULL. */
void *lp_lsan_function(const char *name);

/* In a forked child, whose thread goes on within __lsan_disable() if its parent's was. */
void lp_lsan_begin_child(void);

/* Context: the scanning thread, with the others parked. */
void lp_each_lsan_root_region(void (*visit)(struct lp_range region, void *context), void *context);

/* Calls the program's __lsan_is_turned_off() and __lsan_default_suppressions(), and passes their answers on.
 * Context: the exiting thread, while the others run. */
void lp_lsan_send_defaults(void);
