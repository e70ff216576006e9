/* The functions for named pools, as 0.11 to 0.13 have them: with a flag before the name. */
#include "agent/tracy/client.h"

static void allocate(const void *block, size_t size, int32_t is_secure, const char *pool) {
    (void)is_secure;
    lp_tracy_allocate(block, size, pool);
}

static void allocate_with_stack(const void *block, size_t size, int32_t depth, int32_t is_secure, const char *pool) {
    (void)depth, (void)is_secure;
    lp_tracy_allocate(block, size, pool);
}

static void release(const void *block, int32_t is_secure, const char *pool) {
    (void)is_secure;
    lp_tracy_free(block, pool);
}

static void release_with_stack(const void *block, int32_t depth, int32_t is_secure, const char *pool) {
    (void)depth, (void)is_secure;
    lp_tracy_free(block, pool);
}

LP_TRACY_OFFER(lp_tracy_pools_0_13, LP_TRACY_NAMED_POOL_FUNCTIONS)
