/* Steps through a stack by its unwind tables, to learn where each frame keeps what. It stops at a signal's frame.
 * Context: on a visit; the stack's thread is the calling one, or is parked. */
#pragma once

#include <ucontext.h>

#include "agent/guest.h"

struct lp_frame_cursor {
    uintptr_t pc; /* an interrupted one, or a return address minus one */
    uintptr_t sp, fp;
    uintptr_t link; /* that register, if there is one and `pc` was interrupted */
    struct lp_range home;
};

struct lp_frame_layout {
    uintptr_t function;
    struct lp_range below, above; /* its locals, on either side of the registers that it has saved */
};

enum lp_frame_outcome {
    LP_FRAME_LEFT,
    LP_FRAME_IS_LAST, /* it has no tables, or they give it no caller on this stack */
    LP_FRAME_IS_COMPLEX,
};

/* `frame` is an LP_OWN_FRAME() of the calling thread. */
struct lp_frame_cursor lp_frame_of_caller(uintptr_t frame);
struct lp_frame_cursor lp_frame_of_context(const ucontext_t *context, struct lp_range home);

/* Moves the cursor to the caller and fills `ret` in, or does neither. */
enum lp_frame_outcome lp_leave_frame(struct lp_frame_cursor *at, struct lp_frame_layout *ret);

bool lp_is_libc_code(uintptr_t pc);

/* Whether the program's frames end short of the stack's top. The thread may then have switched to an array on its own
 * stack, below which there are live frames. */
bool lp_may_be_on_inner_stack(struct lp_frame_cursor at);
