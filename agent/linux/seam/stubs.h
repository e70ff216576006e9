/* A hooked function is called by a stub, so that its return can be recorded. Each call site has a stub of its own,
 * which never changes. There is thus no shadow stack for exceptions, longjmp or coroutines to upset.
 * Context: signal-safe and lock-free; uses only the general registers. */
#pragma once

#include "agent/ring.h"
#include "hooked_call.h"
#include "registers.h"
#include "stub_layout.h"

enum {
    LP_STUB_BUCKET_BITS = 17
};

extern LP_INTERNAL const char lp_stubs[];
extern LP_INTERNAL uintptr_t lp_stub_returns[2 * LP_STUB_COUNT]; /* and then how far each stub's CFA is raised */
extern LP_INTERNAL _Atomic uint32_t lp_stub_buckets[1 << LP_STUB_BUCKET_BITS]; /* each a stub's number, or 0 */

static LP_ALWAYS_INLINE bool lp_is_in_stub(uintptr_t address) {
    return address - (uintptr_t)lp_stubs < LP_STUB_COUNT * LP_STUB_SIZE;
}

/* What would be on the stack in this word's place without hooks, and without a signature. */
static LP_ALWAYS_INLINE uintptr_t lp_true_return_address(uintptr_t word) {
    word = lp_unsigned_address(word);
    uintptr_t offset = word - (uintptr_t)lp_stubs;
    bool is_stubs = lp_is_in_stub(word) && offset % LP_STUB_SIZE == LP_STUB_CALL_SIZE;
    return LP_UNLIKELY(is_stubs) ? lp_stub_returns[offset / LP_STUB_SIZE] : word;
}

/* Makes the frame of the stub around `address` differ from its caller's, for an unwinder that needs that. */
void lp_stub_set_apart(uintptr_t address);

static LP_ALWAYS_INLINE size_t lp_stub_bucket(uintptr_t return_address) {
    return return_address * 0x9e3779b97f4a7c15U >> (64 - LP_STUB_BUCKET_BITS);
}

/* 0 if the call site has none yet. */
static LP_ALWAYS_INLINE uintptr_t lp_stub_find(const struct lp_hooked_call *call) {
    uintptr_t return_address = call->return_address;
    for (size_t bucket = lp_stub_bucket(return_address);; bucket = (bucket + 1) % LP_COUNT(lp_stub_buckets)) {
        /* Acquire: a stub has its return address before its number is put here. */
        uint32_t number = atomic_load_explicit(&lp_stub_buckets[bucket], memory_order_acquire);
        if (LP_LIKELY(lp_stub_returns[number] == return_address))
            return (uintptr_t)lp_stubs + (size_t)number * LP_STUB_SIZE;
        if (!number)
            return 0;
    }
}

/* Gives the call a stub, or returns the flags that say why not (enum lp_enter_flag). It may call out of the agent. */
uint16_t lp_stub_provide(struct lp_hooked_call *call, bool at_any_cost, struct lp_ring *ring);
