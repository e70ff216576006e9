/* Calls that wait with a signal mask of their own: sigsuspend(), ppoll() and the like. A sample that has become pending
 * while it was blocked ends such a call at once, which is then made again. And a handler that ends one starts from the
 * call's mask, which the kernel does not put in the signal's context. Context: signal-safe. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "agent/guest.h"

/* `mask` leads to the call's pointer to its mask. Either may be NULL, and neither is read before the kernel has
 * accepted it. `frame` is the address of a variable in the hook. */
void lp_masked_wait_begin(const sigset_t *const *mask, const void *frame);

/* Returns whether the call must be made again, and then restores errno. */
bool lp_masked_wait_end(long result, int errno_before);

#define LP_WAIT_WITH_MASK(result, mask, call)                                                                          \
    do {                                                                                                               \
        int errno_before = errno;                                                                                      \
        do {                                                                                                           \
            lp_masked_wait_begin(mask, &errno_before);                                                                 \
            (result) = (call);                                                                                         \
        } while (lp_masked_wait_end(result, errno_before));                                                            \
    } while (0)

/* For a thread that jumps out of a handler, and so perhaps out of a wait. */
void lp_masked_wait_abandon(void);

/* The rest are for the signal handler. */

void lp_masked_wait_note_sample(const ucontext_t *context);

/* A later signal comes under the mask from before the wait, though its context looks the same. */
void lp_masked_wait_note_handler(const ucontext_t *context);

/* Whether the signal came during such a call. */
bool lp_has_ended_masked_wait(const ucontext_t *context, int number);

/* The true mask that was in force when the signal came. */
uint64_t lp_mask_at_delivery(const ucontext_t *context);
