// Prints a "HASH COUNT" line for each stack that allocated, from the capture on stdin.
#include <inttypes.h>
#include <stdio.h>

#include "profiler/analysis/profile.h"
#include "profiler/capture/reader.h"
#include "tests/tools/stack_tally.h"

int main(void) {
    struct lp_catalog catalog;
    struct lp_profile profile;
    struct lp_selection everything = {0};
    struct lp_outlet outlet = {0};
    lp_catalog_init(&catalog);
    lp_profile_init(&profile, &catalog, &everything);
    lp_outlet_add_sink(&outlet, &profile.sink);
    struct lp_error *error = lp_capture_read(0, "stdin", &catalog, &outlet);

    LP_VECTOR_EACH (entry, &profile.stacks) {
        uint64_t hash = 0, count = entry->costs.of[LP_METRIC_ALLOCATIONS];
        for (uint32_t stack = entry->stack; stack; stack = catalog.stacks.items[stack].caller)
            hash = hash_frame(hash, catalog.frames.items[catalog.stacks.items[stack].frame].address);
        if (count)
            printf("%" PRIx64 " %" PRIu64 "\n", hash, count);
    }
    int status = error != NULL;
    lp_error_destroy(error);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
    return status;
}
