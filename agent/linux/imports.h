/* Brings a loaded module's calls to the hooks where the loader has not. Context: during start-up, or while the loader
 * runs the module's initialisers. */
#pragma once

#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"

/* Whether the slot still leads back into the module's PLT. */
bool lp_import_is_unbound(const struct lp_module *module, const struct lp_import *import);

void lp_import_redirect(const struct lp_module *module, const struct lp_import *import, void *hook);

/* RTLD_DEEPBIND binds a module straight to libc. Redirects each call for which the hook would reach libc too. False
 * if the module's allocations cannot be recorded. */
bool lp_imports_undo_deep_binding(const struct lp_module *module);
