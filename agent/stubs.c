#include "agent/stubs.h"

_Static_assert(1 << LP_STUB_BUCKET_BITS > LP_STUB_COUNT, "a search must come to an empty bucket");

/* The first stub serves the return address 0, which ends some stacks. */
uintptr_t lp_stub_returns[2 * LP_STUB_COUNT];
_Atomic uint32_t lp_stub_buckets[1 << LP_STUB_BUCKET_BITS];
static _Atomic uint32_t last_number;

static uint32_t claim(uintptr_t return_address) {
    uint32_t number = last_number < LP_STUB_COUNT ? ++last_number : LP_STUB_COUNT;
    if (number >= LP_STUB_COUNT)
        return 0;
    lp_stub_returns[number] = return_address;
    return number;
}

uintptr_t lp_stub_add(uintptr_t return_address) {
    uint32_t number = claim(return_address), vacant = 0;
    if (!number)
        return 0;
    size_t bucket = lp_stub_bucket(return_address);
    for (; !atomic_compare_exchange_strong(&lp_stub_buckets[bucket], &vacant, number); vacant = 0)
        bucket = (bucket + 1) % LP_COUNT(lp_stub_buckets);
    return (uintptr_t)lp_stubs + (size_t)number * LP_STUB_SIZE;
}
