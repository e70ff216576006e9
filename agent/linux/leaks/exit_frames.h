/* The frames of libc's exit() lie where those of main and its callees were, and leave most of that unwritten. The old
 * pointers in there would hide the very leaks that a short program is likeliest to have.
 * Context: the scanning thread, on a visit. */
#pragma once

#include "agent/linux/leaks/roots.h"
#include "agent/ring.h"

/* Leaves out all of those frames but the registers that they have saved. `frame` is the LP_OWN_FRAME() of an exit
 * handler; if exit() did not call that, nothing is left out. */
void lp_leave_exit_frames_out(struct lp_roots *roots, uintptr_t frame, struct lp_ring *ring);
