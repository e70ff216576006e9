/* The agent in a program whose C library it cannot record over. Nothing outside can foresee that for certain: the
 * library may come from the program's run path, and a static program may have changed the root on the way.
 * Context: start-up of a preloaded agent, after lp_next_resolve(). */
#pragma once

/* Tells the collector, and then takes the agent out of the program's environment and of all its calls. */
void lp_leave_unsupported_libc(void);
