/* Which of another process's pages are in memory.
 * Ownership: the caller releases the results. Context: any thread. Each call can wait for a lock of that process. */
#pragma once

#include "profiler/collect/memory/range_set.h"

/* A few MiB of addresses at most, and how much of that is resident. */
struct lp_resident_range {
    struct lp_address_range range;
    uint64_t bytes;
};

typedef LP_VECTOR(struct lp_resident_range) lp_resident_ranges;

/* The resident pages of the process's private anonymous mappings, outside `skipped`. The time that it takes follows the
 * addresses that are not skipped, and is bounded: so it may miss some, and it finds none if the system does not tell.
 */
lp_resident_ranges lp_find_anonymous_pages(uint32_t pid, const lp_range_set *skipped);

/* All that the process has mapped, but for reservations. Empty if the system does not tell. */
lp_range_set lp_find_accessible_memory(uint32_t pid);

/* Whether mappings get transparent huge pages without asking for them. */
bool lp_huge_pages_are_default(void);
