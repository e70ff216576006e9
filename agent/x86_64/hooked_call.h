/* A hooked call as a frame, on x86-64. Context: signal-safe. */
#pragma once

#include "call_layout.h"
#include "patching.h"

void lp_hook_entry(void);

static LP_ALWAYS_INLINE uintptr_t lp_call_thunk(const struct lp_hooked_call *call) {
    return call->in_thunk - LP_THUNK_CALL_SIZE;
}

/* Makes the call look like a hook's frame record until lp_call_end_frame(), which needs `thunk` back. */
static LP_ALWAYS_INLINE uintptr_t lp_call_begin_frame(struct lp_hooked_call *call) {
    call->in_thunk = call->fp;
    return (uintptr_t)&call->in_thunk;
}

static LP_ALWAYS_INLINE void lp_call_end_frame(struct lp_hooked_call *call, uintptr_t thunk) {
    call->in_thunk = thunk + LP_THUNK_CALL_SIZE;
}
