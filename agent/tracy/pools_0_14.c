/* The functions for named pools, as 0.14 has them. */
#include "agent/tracy/client.h"

static void allocate(const void *block, size_t size, const char *pool) {
    lp_tracy_allocate(block, size, pool);
}

static void allocate_with_stack(const void *block, size_t size, int32_t depth, const char *pool) {
    (void)depth;
    lp_tracy_allocate(block, size, pool);
}

static void release(const void *block, const char *pool) {
    lp_tracy_free(block, pool);
}

static void release_with_stack(const void *block, int32_t depth, const char *pool) {
    (void)depth;
    lp_tracy_free(block, pool);
}

LP_TRACY_OFFER(lp_tracy_pools_0_14, LP_TRACY_NAMED_POOL_FUNCTIONS)
