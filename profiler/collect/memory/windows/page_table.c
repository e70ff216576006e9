/* The agent does not record VirtualAlloc, so pages could not be given to their owners, and none are looked for. */
#include "profiler/collect/memory/page_table.h"

lp_resident_ranges lp_find_anonymous_pages(uint32_t pid, const lp_range_set *skipped) {
    (void)pid;
    (void)skipped;
    return (lp_resident_ranges){0};
}

lp_range_set lp_find_accessible_memory(uint32_t pid) {
    (void)pid;
    return (lp_range_set){0};
}

bool lp_huge_pages_are_default(void) {
    return false;
}
