#include "agent/linux/masked_wait.h"

#include "agent/linux/calls.h"
#include "agent/linux/signals.h"
#include "machine.h"

static LP_THREAD_LOCAL struct {
    const sigset_t *const *volatile mask;
    volatile uintptr_t frame;
    volatile bool was_ended_by_sample;
} wait;

void lp_masked_wait_begin(const sigset_t *const *mask, const void *frame) {
    wait.frame = (uintptr_t)frame;
    wait.mask = mask;
    wait.was_ended_by_sample = false;
}

void lp_masked_wait_abandon(void) {
    wait.mask = NULL;
    wait.was_ended_by_sample = false;
}

bool lp_masked_wait_end(long result, int errno_before) {
    bool repeats = wait.was_ended_by_sample && result == -1 && errno == EINTR;
    lp_masked_wait_abandon();
    if (repeats)
        errno = errno_before;
    return repeats;
}

/* A signal that its own context blocks can have come only while another mask was in force. */
static bool is_blocked_in(const ucontext_t *context, int number) {
    return *lp_mask_of(&context->uc_sigmask) & LP_SIGNAL_BIT(number);
}

/* A call that a handler makes during the wait lies further down the stack, below a signal frame. */
static bool is_in_hooked_wait(const ucontext_t *context) {
    enum {
        LEAST_SIGNAL_FRAME_SIZE = 1024
    };
    return wait.mask && wait.frame - lp_context_stack_pointer(context) < LEAST_SIGNAL_FRAME_SIZE &&
           lp_context_result(context) == -EINTR && lp_context_left_system_call(context) && *wait.mask;
}

/* The return from the sample's handler restores the mask from before the wait. A signal of the program's that this lets
 * through ends the wait rightly. One that only the wait's own mask lets through needs the wait again. If neither is
 * pending, and the sample was not blocked before, then it has come just after a handler of the program's. */
void lp_masked_wait_note_sample(const ucontext_t *context) {
    uint64_t pending = 0;
    if (!lp_has_ended_masked_wait(context, lp_sample_signal))
        return;
    LP_CALL(rt_sigpending, &pending, sizeof pending);
    uint64_t due = pending & ~lp_mask_at_delivery(context);
    if (!(due & ~*lp_mask_of(&context->uc_sigmask)) && (due || is_blocked_in(context, lp_sample_signal)))
        wait.was_ended_by_sample = true;
}

bool lp_has_ended_masked_wait(const ucontext_t *context, int number) {
    return is_blocked_in(context, number) || is_in_hooked_wait(context);
}

void lp_masked_wait_note_handler(const ucontext_t *context) {
    if (is_in_hooked_wait(context))
        wait.mask = NULL;
}

uint64_t lp_mask_at_delivery(const ucontext_t *context) {
    return *lp_mask_of(is_in_hooked_wait(context) ? *wait.mask : &context->uc_sigmask);
}
