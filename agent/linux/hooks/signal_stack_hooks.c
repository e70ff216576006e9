/* The program's alternate signal stack (agent/linux/signal_stack.h). */
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"

/* A child of vfork() or clone() may share the thread's storage. */
static bool is_owner(void) {
    long tid = LP_CALL(gettid);
    return tid < 0 || tid == lp_self.thread->tid;
}

/* The kernel judges the new stack. No signal is taken while that is installed. */
static int change_stack(const stack_t *stack, stack_t *old) {
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, UINT64_MAX);
    int result = lp_next.sigaltstack(stack, old);
    if (is_owner())
        lp_signal_stack_reinstall();
    lp_change_true_mask(SIG_SETMASK, mask);
    return result;
}

static int swap_believed_stack(const stack_t *stack, stack_t *old) {
    stack_t believed = lp_program_signal_stack(lp_signal_stack);
    believed.ss_flags |= lp_is_on_program_signal_stack() ? SS_ONSTACK : 0;
    if (stack && believed.ss_flags & SS_ONSTACK) {
        errno = EPERM;
        return -1;
    }
    int result = stack ? change_stack(stack, old) : lp_next.sigaltstack(NULL, old);
    if (result == 0 && old && lp_signal_stack_of(old))
        *old = believed;
    return result;
}

LP_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    lp_agent_catch_up();
    lp_is_in_signal_hook = true;
    atomic_signal_fence(memory_order_seq_cst);
    int result = lp_signal_stack ? swap_believed_stack(stack, old) : lp_next.sigaltstack(stack, old);
    lp_signals_end_hook();
    return result;
}
