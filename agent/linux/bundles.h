/* The memory that holds the modules' bundles of hooks (wire/patches.h).
 * Context: as for agent/linux/patches.h; lp_bundle_at() is signal-safe. */
#pragma once

#include "agent/linux/module.h"
#include "agent/ring.h"
#include "wire/patches.h"

struct lp_mapped_bundle {
    uintptr_t module_start;
    struct lp_range range; /* empty if the entry is vacant */
    uint32_t plan_flags;
};

/* NULL if the address is in none. */
const struct lp_mapped_bundle *lp_bundle_at(uintptr_t address);

/* Writable memory within a jump's reach of the module, or NULL. It stays until the module has been unloaded. */
void *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags);

/* Tells the collector of one that is in use, or of all for NULL. */
void lp_bundles_announce(const void *bundle, struct lp_ring *ring);
