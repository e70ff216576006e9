/* The Linux side of agent/modules.h: the list of modules that the collector has been told of.
 * Context: signal-safe and lock-free, unless a function says otherwise. */
#pragma once

#include "agent/linux/module.h"
#include "agent/modules.h"

/* Announces every loaded module. pre: no other thread runs. */
void lp_modules_announce_all(struct lp_ring *ring);

/* Tells a forked child's rings of the modules that its parent knew. pre: this is the only thread. */
void lp_modules_announce_again(struct lp_ring *ring);

/* Does nothing if the module is known. False if the ring had no room. */
bool lp_module_announce(const struct lp_module *module, struct lp_ring *ring);

/* The same for a library that dlopen is loading, which the program may delete as soon as that returns. So unless it is
 * the system's, this waits until the collector has opened it. pre: the thread is on a visit, with this ring. */
void lp_module_announce_loaded(const struct lp_module *module, struct lp_ring *ring);

/* Forgets the modules that have been unloaded, and all that was learnt about their addresses. `ring` may be NULL. */
void lp_modules_retire_unloaded(struct lp_ring *ring);

/* The same in each process that has loaded this file; 0 if there is no telling. */
uint64_t lp_module_identity(const struct lp_module *module);
