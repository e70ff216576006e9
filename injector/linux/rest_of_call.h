/* Tells whether a stop has cut a thread's system call short, and what is left of it. Context: the tracing thread. */
#pragma once

#include "injector/linux/hold.h"
#include "injector/linux/injected/injected.h"
#include "injector/linux/target.h"

/* False if the call needs nothing. Otherwise fills in all but the frame, `held_at` and `waited`, for a request that is
 * to lie at `address` in the process. `mask` is NULL unless the call has one of its own. */
bool lp_rest_of_call(const struct lp_target *target, const struct lp_held_thread *thread, uint64_t address,
                     struct lp_rest *ret);
