/* The ways in which a thread sleeps while it finishes a call. A signal handler or the call's timeout ends each, as it
 * would have ended the call. Context: signal-safe. */
#pragma once

#include "injector/linux/injected/injected.h"

struct lp_sleeper {
    struct lp_rest *rest;
    uint64_t deadline; /* on the monotonic clock; 0 for none */
    bool was_stopped;  /* by a tracer, in the latest lp_sleep_in_call() */
};

/* The timeout, in nanoseconds, counts from when the call began to wait. */
void lp_sleeper_set_timeout(struct lp_sleeper *sleeper, uint64_t timeout);

/* This one counts from now. */
void lp_sleeper_renew_timeout(struct lp_sleeper *sleeper, uint64_t timeout);

/* Whether the call's descriptors still lead to its files. If not, both ways to sleep fail with EBADF. */
bool lp_has_same_files(const struct lp_rest *rest);

/* Waits until the call's file is ready. Returns its events, 0 after the timeout, or minus an errno value. */
long lp_sleep_until_ready(struct lp_sleeper *sleeper);

/* Makes a system call with the program's mask. It is repeated if a tracer stops it before it has done anything. */
long lp_sleep_in_call(struct lp_sleeper *sleeper, long number, const uint64_t arguments[6]);

/* -1 if it cannot be read. */
int lp_socket_option(const struct lp_rest *rest, int name);
