/* What the beginning of a zone returns. The wide form of 0.14 with TRACY_ON_DEMAND comes back through memory here, so
 * it cannot be served by the same function. Context: signal-safe. */
#pragma once

#include <stdint.h>

/* No argument has this value. */
#define LP_WIDE_CONTEXT UINT64_C(0x8c1d5e7a93b2f461)

struct lp_zone_context {
    uint32_t token;
    int32_t is_active;
};

static inline struct lp_zone_context lp_zone_context(uint32_t token) {
    return (struct lp_zone_context){token, token != 0};
}
