/* The seccomp filters that the program has installed. A forbidden system call can kill the process, so the agent keeps
 * a copy of each filter and runs it before every call of its own. Filters are taken to bind all threads.
 * Context: signal-safe. */
#pragma once

#include <linux/filter.h>

#include "agent/guest.h"

bool lp_sandbox_allows(long number, const long arguments[6]);

/* Whether one filter would let the call through. */
bool lp_filter_allows(const struct sock_fprog *filter, long number, const long arguments[6]);

/* Returns a handle for lp_sandbox_withdraw(). */
size_t lp_sandbox_add(const struct sock_fprog *filter);

/* For a filter that the kernel refused. */
void lp_sandbox_withdraw(size_t handle);
