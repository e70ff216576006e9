/* Suspends every other thread, so that code can be rewritten. In between, the caller must take no lock and allocate
 * nothing. Context: an errand, while the sampler does not run. */
#pragma once

#include "agent/windows/native.h"

void lp_hold_begin(void);
void lp_hold_end(void);

/* In the order of their starting; NULL after the last. */
HANDLE lp_held_thread(size_t index);

/* Has each go on at the place that `move` gives for where it is. */
void lp_hold_move_threads(uintptr_t (*move)(uintptr_t pc));

bool lp_hold_has_thread_in(bool (*is_in)(uintptr_t pc));
