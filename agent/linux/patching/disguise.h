/* Keeps hooks from misleading the loader and libgcc's unwinder. Context: as for agent/linux/imports.h. */
#pragma once

#include "agent/linux/module.h"

/* Does nothing in a process that has no hooks and will get none. */
void lp_disguise_hooks_from(const struct lp_module *module);
void lp_disguise_take_off(const struct lp_module *module);
