/* A hooked call as a frame, on arm64. Context: signal-safe. */
#pragma once

#include "patching.h"
#include "registers.h"

/* As stubs.S lays it out on the stack. It begins like a struct lp_long_record. */
struct lp_hooked_call {
    uintptr_t fp, return_address, caller_sp;
    uintptr_t body;
    union {
        uint64_t arguments[LP_ARGUMENTS_MAX];
        uint64_t result;
    };
    uint64_t x6_to_x15[10], x18;
    uintptr_t stub;
};

void lp_hook_entry(void);

/* Calls are paired up by this. It is a word below the caller's stack pointer, as where a call pushes its return
 * address, so that a jump to the caller abandons the call. */
static LP_ALWAYS_INLINE uintptr_t lp_call_sp(const struct lp_hooked_call *call) {
    return call->caller_sp - sizeof(uintptr_t);
}

static LP_ALWAYS_INLINE uintptr_t lp_call_thunk(const struct lp_hooked_call *call) {
    return call->body - LP_THUNK_SIZE;
}

/* It always looks like a hook's frame record. */
static LP_ALWAYS_INLINE uintptr_t lp_call_begin_frame(struct lp_hooked_call *call) {
    return (uintptr_t)call;
}

static LP_ALWAYS_INLINE void lp_call_end_frame(struct lp_hooked_call *call, uintptr_t thunk) {
    (void)call, (void)thunk;
}

/* Fits the stubs' unwind information to this kernel. False if that is forbidden. It comes before any code is patched.
 */
bool lp_stubs_prepare(void);

/* Whether this is the code that a signal handler returns to. That has no unwind tables, and libgcc finds its frame by
 * the CFA of the one before. */
static inline bool lp_is_bare_handler_return(uintptr_t address) {
    const uint32_t *code = (const uint32_t *)address;
    return address && address % LP_INSTRUCTION_SIZE == 0 && lp_os_can_read(address) && code[0] == LP_A64_SIGRETURN &&
           lp_os_can_read((uintptr_t)&code[1]) && code[1] == LP_A64_SVC;
}
