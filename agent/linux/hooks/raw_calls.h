/* syscall() can ask the kernel for what the other hooks watch over. Context: signal-safe. */
#pragma once

#include <signal.h>

#include "agent/guest.h"

/* Whether lp_raw_call() must make this call. */
bool lp_raw_call_matters(long number, const long arguments[6]);

/* Returns as syscall() does. */
long lp_raw_call(long number, const long arguments[6]);

/* From mask_hooks.c: changes the mask by `real`, and keeps up what the program believes. */
typedef int lp_mask_function(int how, const sigset_t *set, sigset_t *old);
int lp_change_believed_mask(lp_mask_function *real, int how, const sigset_t *set, sigset_t *old);
