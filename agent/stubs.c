#include "agent/stubs.h"

_Static_assert(1 << LP_STUB_BUCKET_BITS > LP_STUB_COUNT, "a search must come to an empty bucket");

/* The first stub serves the return address 0, which ends some stacks. */
uintptr_t lp_stub_returns[LP_STUB_COUNT];
_Atomic uint32_t lp_stub_buckets[1 << LP_STUB_BUCKET_BITS];
static _Atomic uint32_t last_number;

static uint32_t claim(uintptr_t return_address) {
    uint32_t number = last_number < LP_STUB_COUNT ? ++last_number : LP_STUB_COUNT;
    if (number >= LP_STUB_COUNT)
        return 0;
    lp_stub_returns[number] = return_address;
    return number;
}

uintptr_t lp_stub_find_or_add(uintptr_t return_address, size_t bucket) {
    for (uint32_t claimed = 0;; bucket = (bucket + 1) % LP_COUNT(lp_stub_buckets)) {
        uint32_t number = lp_stub_buckets[bucket];
        if (!number && !claimed && !(claimed = claim(return_address)))
            return 0;
        if (!number && atomic_compare_exchange_strong(&lp_stub_buckets[bucket], &number, claimed))
            number = claimed;
        if (lp_stub_returns[number] == return_address)
            return (uintptr_t)lp_stubs + (size_t)number * LP_STUB_SIZE;
    }
}
