/* The registers of a hooked call. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "wire/records.h"

/* As stubs.S lays it out on the stack. */
struct lp_hooked_call {
    uintptr_t fp;
    uint64_t arguments[LP_ARGUMENTS_MAX];
    uint64_t r10, r11, result;
    uintptr_t stub, body; /* where the thunk is to go on */
    uintptr_t in_thunk;   /* with `fp` in its place, this and the next make a frame record */
    uintptr_t return_address;
};

static LP_ALWAYS_INLINE uintptr_t lp_call_sp(const struct lp_hooked_call *call) {
    return (uintptr_t)&call->return_address;
}

/* The stubs' unwind information fits every kernel. */
static inline bool lp_stubs_prepare(void) {
    return true;
}

/* The code that a signal handler returns to has unwind tables here. */
static inline bool lp_is_bare_handler_return(uintptr_t address) {
    (void)address;
    return false;
}
