/* Tells the collector which blocks a forked child starts with: those that its parent had during the fork.
 * Context: signal-safe; the thread that forks. */
#pragma once

#include <stdint.h>

void lp_leaks_before_fork(void);
void lp_leaks_after_fork_in_parent(void);

/* In the child, once. 0 if its fork has run no handlers. */
uint32_t lp_leaks_take_fork_number(void);
