/* The seccomp filters that the program has installed. A forbidden system call can kill the process, so the agent keeps
 * a copy of each filter and runs it before every call of its own. Filters are taken to bind all threads.
 * Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "platform/linux/seccomp_filter.h"

/* What all the filters would do. */
enum lp_seccomp_verdict lp_sandbox_verdict(long number, const long arguments[6]);

/* A vfork child has installed a filter. That must not be kept in its parent's memory, so the child makes no more calls.
 */
void lp_sandbox_confine_child(void);

/* Returns a handle for lp_sandbox_withdraw(). */
size_t lp_sandbox_add(const struct sock_fprog *filter);

/* For a filter that the kernel refused. */
void lp_sandbox_withdraw(size_t handle);

/* Forgets them all. pre: the other threads are held. */
void lp_sandbox_clear(void);
