/* A hooked function is called by lp_hook_entry itself, so that its return can be recorded. That is an ordinary frame,
 * with a copy of the caller's arguments, which the system's unwinder passes like any other.
 * Context: any thread; takes no lock, and uses only the general registers. */
#pragma once

#include "agent/ring.h"
#include "hooked_call.h"

/* No return address is ever replaced. */
static LP_ALWAYS_INLINE uintptr_t lp_true_return_address(uintptr_t word) {
    return word;
}

/* How many bytes of the caller's frame to copy; 0 if that is not known yet, or the call is not to be wrapped. */
uintptr_t lp_stub_find(const struct lp_hooked_call *call);

/* Gives the call that size, or returns the flags that say why not (enum lp_enter_flag). It may call out of the agent.
 */
uint16_t lp_stub_provide(struct lp_hooked_call *call, bool at_any_cost, struct lp_ring *ring);
