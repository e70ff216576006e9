/* The memory that holds the modules' bundles of hooks (wire/patches.h).
 * Context: as for agent/linux/patching/patches.h; lp_bundle_at() is signal-safe. */
#pragma once

#include "agent/linux/module.h"
#include "agent/ring.h"
#include "wire/heap_role.h"
#include "wire/patches.h"

struct lp_mapped_bundle {
    uintptr_t module_start;
    struct lp_range range; /* empty if the entry is vacant */
    uint32_t plan_flags;
    enum {
        LP_BUNDLE_RETIRED, /* or not ready yet. A thread may be in a retired one for as long as it likes */
        LP_BUNDLE_READY,
        LP_BUNDLE_APPLIED
    } state;
    uint64_t digest; /* of its bytes as they came */

    /* For each of its allocators, the moved instructions of a function that gives a block's usable size; or 0. */
    uintptr_t usable_size_functions[LP_MODULE_ALLOCATORS_MAX];
};

/* NULL if the address is in none. */
const struct lp_mapped_bundle *lp_bundle_at(uintptr_t address);

/* All that there are, vacant ones too; NULL after the last. */
struct lp_mapped_bundle *lp_bundle_number(size_t index);

/* With writable memory within a jump's reach of the module; or NULL. */
struct lp_mapped_bundle *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags);

/* If an earlier recording has left the same as this one, which is filled in, that takes its place. */
struct lp_mapped_bundle *lp_bundle_or_twin(struct lp_mapped_bundle *bundle);

/* Unmaps those of modules that are gone, or that were where the newcomer is now. */
void lp_bundles_drop_orphans(const struct lp_module *newcomer);

/* Tells the collector of one that is in use, or of all for NULL. */
void lp_bundles_announce(const struct lp_mapped_bundle *bundle, struct lp_ring *ring);
