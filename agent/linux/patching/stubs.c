#include "stubs.h"

#include "agent/modules.h"
#include "agent/unwind/rule_cache.h"

_Static_assert(1 << LP_STUB_BUCKET_BITS > LP_STUB_COUNT, "a search must come to an empty bucket");

/* The first stub serves the return address 0, which ends some stacks. */
uintptr_t lp_stub_returns[2 * LP_STUB_COUNT];
_Atomic uint32_t lp_stub_buckets[1 << LP_STUB_BUCKET_BITS];
static _Atomic uint32_t last_number;

/* A handler's stub is followed by no frame that could catch. */
void lp_stub_set_apart(uintptr_t address) {
    size_t number = (address - (uintptr_t)lp_stubs) / LP_STUB_SIZE;
    lp_stub_returns[LP_STUB_COUNT + number] = lp_is_bare_handler_return(lp_stub_returns[number]) ? 0 : 4;
}

static uint32_t claim(uintptr_t return_address) {
    uint32_t number = last_number < LP_STUB_COUNT ? ++last_number : LP_STUB_COUNT;
    if (number >= LP_STUB_COUNT)
        return 0;
    lp_stub_returns[number] = return_address;
    if (lp_stub_returns[LP_STUB_COUNT + number])
        lp_stub_set_apart((uintptr_t)lp_stubs + (size_t)number * LP_STUB_SIZE);
    return number;
}

static uintptr_t add(uintptr_t return_address) {
    uint32_t number = claim(return_address), vacant = 0;
    if (!number)
        return 0;
    size_t bucket = lp_stub_bucket(return_address);
    for (; !atomic_compare_exchange_strong(&lp_stub_buckets[bucket], &vacant, number); vacant = 0)
        bucket = (bucket + 1) % LP_COUNT(lp_stub_buckets);
    return (uintptr_t)lp_stubs + (size_t)number * LP_STUB_SIZE;
}

/* A JIT's runtime finds its own frames by the return address that they pushed, so that must stay. Code without tables
 * in a module that has many is taken for generated too: V8's built-in functions are like that. */
static bool is_generated(uintptr_t pc, struct lp_ring *ring) {
    enum {
        FEW_TABLES = 1024
    };
    struct lp_unwind_tables tables;
    if (!lp_module_tables(pc, ring, &tables))
        return true;
    return tables.index.end - tables.index.start > FEW_TABLES && lp_rule_for(pc, false, ring) == LP_RULE_NO_ENTRY;
}

uint16_t lp_stub_provide(struct lp_hooked_call *call, bool at_any_cost, struct lp_ring *ring) {
    if (!at_any_cost && is_generated(call->return_address - 1, ring) &&
        !lp_is_bare_handler_return(call->return_address))
        return LP_ENTER_UNWATCHED | LP_ENTER_FROM_GENERATED;
    return (call->stub = add(call->return_address)) ? 0 : LP_ENTER_UNWATCHED;
}
