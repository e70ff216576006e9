/* Brings a loaded module's calls to the hooks where the loader has not. Context: during start-up, while the loader
 * runs the module's initialisers, or while the injector holds the other threads. */
#pragma once

#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"

struct lp_redirection {
    const char *name;
    void **real; /* NULL there leaves the function alone */
    void *hook;
};

/* Sends those of the module's calls to the hooks that would reach the real functions. */
void lp_imports_redirect(const struct lp_module *module, const struct lp_redirection *list, size_t count);

/* Takes that back. */
void lp_imports_restore(const struct lp_module *module, const struct lp_redirection *list, size_t count);

/* The same two for all the hooks that a late agent exports. */
void lp_imports_bind_late(const struct lp_module *module);
void lp_imports_unbind_late(const struct lp_module *module);

/* That spares the hooks of signals, which must hide the agent's actions and stacks for as long as those are there. */
void lp_imports_unbind_signal_hooks(const struct lp_module *module);

/* RTLD_DEEPBIND binds a module straight to libc. Redirects each call for which the hook would reach libc too. False
 * if the module's allocations cannot be recorded. */
bool lp_imports_undo_deep_binding(const struct lp_module *module);
