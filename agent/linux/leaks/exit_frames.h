/* The frames that are live at exit lie where those of earlier calls were, and leave much of that unwritten. The old
 * pointers in there would hide the very leaks that a short program is likeliest to have.
 * Context: the scanning thread, on a visit. */
#pragma once

#include "agent/linux/leaks/roots.h"

/* Leaves out the frames of the agent and of libc's exit(), quick_exit() or daemon(), but for the registers that they
 * have saved. Returns where the frames of their callers are, which may be nowhere. */
struct lp_range lp_leave_exit_frames_out(struct lp_roots *roots);

/* In those callers, leaves out what follows the string in an array of char. It takes the collector and debug info to
 * find such arrays, so it asks only about frames that would keep a block alive. pre: all other roots are followed. */
void lp_leave_unwritten_text_out(struct lp_roots *roots, const struct lp_marker *marker, struct lp_range callers);

/* Whether the handler of fork() with this LP_OWN_FRAME() runs on behalf of daemon(). */
bool lp_is_in_daemon(uintptr_t frame);
