/* The modules that are loaded, in a table of the agent's own: the loader's list cannot be read without its lock. */
#pragma once

#include "agent/modules.h"
#include "agent/windows/native.h"

struct lp_module {
    struct lp_unwind_tables tables;
    const UNICODE_STRING *path; /* the loader's */
};

/* Changes to the table and to any module's code take turns. Whoever has it must not wait for the loader. */
extern struct lp_turn lp_modules_turn;

/* Lists those that are loaded, and has each later one announced and hooked once lp_modules_announce() has been called.
 * Context: own work. */
bool lp_modules_watch(void);
void lp_modules_stop_watching(void);

/* At exit the loader speaks of modules that stay, and the thread that had the turn may be dead. */
void lp_modules_freeze(void);

/* pre, for the rest: the caller has the turn. */
void lp_modules_announce(struct lp_ring *ring);

/* The first for NULL, and NULL after the last. */
const struct lp_module *lp_module_after(const struct lp_module *module);

/* `name` is in lower case. */
bool lp_module_is_named(const struct lp_module *module, const char *name);

/* 0 if it has no such export, or only forwards it. */
uintptr_t lp_module_export(const struct lp_module *module, const char *name);

/* That of limpet.h, or NULL. */
struct limpet_link *lp_module_link(const struct lp_module *module);
