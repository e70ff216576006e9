/* What the beginning of a zone returns. With TRACY_ON_DEMAND, 0.14 has a third field under the same names and soname.
 * Both forms come back in registers, so one function serves both. Only a caller of the wide form hands the third field
 * back, in the place of the next argument, and no true argument has its value. Context: signal-safe. */
#pragma once

#include <stdint.h>

#define LP_WIDE_CONTEXT UINT64_C(0x8c1d5e7a93b2f461)

struct lp_zone_context {
    uint32_t token;
    int32_t is_active;
    uint64_t connection;
};

static inline struct lp_zone_context lp_zone_context(uint32_t token) {
    return (struct lp_zone_context){token, token != 0, LP_WIDE_CONTEXT};
}
