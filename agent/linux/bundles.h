/* The memory that holds the modules' bundles of hooks (wire/patches.h).
 * Context: as for agent/linux/patches.h; lp_is_moved_code() is signal-safe. */
#pragma once

#include "agent/linux/module.h"
#include "agent/ring.h"

/* Writable memory within a jump's reach of the module, or NULL. It stays until the module has been unloaded. */
void *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags);

/* Tells the collector of one that is in use, or of all for NULL. */
void lp_bundles_announce(const void *bundle, struct lp_ring *ring);
