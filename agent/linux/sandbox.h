/* The seccomp filters that the program has installed. A forbidden system call can kill the process, so the agent keeps
 * a copy of each filter and runs it before every call of its own. Filters are taken to bind all threads.
 * Context: signal-safe. */
#pragma once

#include <linux/filter.h>

#include "agent/guest.h"

/* From best to worst. */
enum lp_verdict {
    LP_CALL_ALLOWED,
    LP_CALL_FAILS,
    LP_CALL_FATAL
};

/* What all the filters would do, and what one would. */
enum lp_verdict lp_sandbox_verdict(long number, const long arguments[6]);
enum lp_verdict lp_filter_verdict(const struct sock_fprog *filter, long number, const long arguments[6]);

/* A vfork child has installed a filter. That must not be kept in its parent's memory, so the child makes no more calls.
 */
void lp_sandbox_confine_child(void);

/* Returns a handle for lp_sandbox_withdraw(). */
size_t lp_sandbox_add(const struct sock_fprog *filter);

/* For a filter that the kernel refused. */
void lp_sandbox_withdraw(size_t handle);
