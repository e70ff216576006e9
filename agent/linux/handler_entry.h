/* How the kernel enters a signal handler, which differs by processor. Context: signal-safe. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "agent/guest.h"

/* What the kernel has passed to the agent's handler. */
struct lp_signal_frame {
    siginfo_t *info;
    ucontext_t *context;
    uintptr_t return_address, frame_pointer;
};

/* The lowest address of the frame. */
uintptr_t lp_signal_frame_start(const struct lp_signal_frame *frame);

/* Makes the return from the agent's handler call `function` with the signal's three arguments and `fourth`, as the
 * kernel would have. pre: the frame has been copied to `shift` bytes from its address, which is a multiple of 64. The
 * function gets that copy, and returns through it. */
void lp_signal_frame_redirect(const struct lp_signal_frame *frame, uintptr_t shift, uintptr_t function,
                              uintptr_t fourth);
