/* The registers of a hooked call. Context: any thread. */
#pragma once

#include "agent/guest.h"
#include "wire/records.h"

/* As stubs.S lays it out on the stack. */
struct lp_hooked_call {
    uint64_t arguments[LP_ARGUMENTS_MAX];
    uint64_t r10, r11, result;
    uintptr_t stub; /* how much of the caller's frame is copied */
    uintptr_t body, stack_taken_before;
    uintptr_t fp;
    uintptr_t in_thunk; /* with `fp` in its place, this and the next make a frame record */
    uintptr_t return_address;
};

/* Above its return address, every function has this much to keep its first arguments in. */
enum {
    LP_HOME_SPACE = 32
};

extern const char lp_hook_return[];

static LP_ALWAYS_INLINE bool lp_is_in_stub(uintptr_t address) {
    return address == (uintptr_t)lp_hook_return;
}

/* A tail call from a hooked function is known by the stack pointer of that, which lies above the wrapper's frame. */
static LP_ALWAYS_INLINE uintptr_t lp_call_sp(const struct lp_hooked_call *call) {
    return lp_is_in_stub(call->return_address) ? call->fp + 2 * sizeof call->fp : (uintptr_t)&call->return_address;
}
