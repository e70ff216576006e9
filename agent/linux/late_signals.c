/* Borrows the sampler's signal from a running process, and gives it back (agent/linux/signals.h). */
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

void lp_signals_borrow_late(void) {
    struct sigaction action = {0};
    lp_libc.sigaction(LP_USUAL_SAMPLE_SIGNAL, NULL, &action);
    bool is_free = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
    lp_sample_signal = is_free ? LP_USUAL_SAMPLE_SIGNAL : LP_SPARE_SAMPLE_SIGNAL;
    lp_signals_borrow();
    lp_signals_renew_shields();
}

void lp_signals_give_back_late(void) {
    if (!lp_signal_is_borrowed)
        return;
    lp_signals_restore_action();
    lp_signals_renew_shields();
}

static bool is_agents(const stack_t *stack) {
    return stack->ss_sp && stack->ss_sp == lp_thread_signals.agent_stack;
}

static stack_t program_stack(void) {
    return lp_thread_signals.program_stack.ss_sp ? lp_thread_signals.program_stack : (stack_t){.ss_flags = SS_DISABLE};
}

void lp_signals_enter_context(ucontext_t *context) {
    uint64_t *mask = lp_mask_of(&context->uc_sigmask);
    lp_thread_signals.blocked_with = lp_signal_is_borrowed && *mask & LP_SAMPLE_SIGNAL_BIT ? *mask : 0;
    *mask &= lp_signal_is_borrowed ? ~LP_SAMPLE_SIGNAL_BIT : UINT64_MAX;
    stack_t installed = {0};
    if (LP_CALL(sigaltstack, NULL, &installed) == 0 && is_agents(&installed))
        context->uc_stack = installed;
}

/* Go asks the kernel whether a thread has an alternate stack, takes one that is there for its own, and dies if that
 * goes away. It is known by its handler for SIGURG. */
static bool may_be_adopted(void) {
    struct sigaction action = {0};
    if (lp_signal_is_borrowed && lp_sample_signal == SIGURG)
        lp_signals_swap_action(NULL, &action);
    else
        lp_libc.sigaction(SIGURG, NULL, &action);
    return action.sa_flags & SA_ONSTACK && !lp_thread_signals.program_stack.ss_sp;
}

void lp_signals_leave_context(ucontext_t *context) {
    *lp_mask_of(&context->uc_sigmask) = lp_believed_mask(*lp_mask_of(&context->uc_sigmask));
    if (is_agents(&context->uc_stack) && !may_be_adopted())
        context->uc_stack = program_stack();
}

void lp_signals_release_thread(void) {
    if (lp_signal_is_borrowed)
        lp_signals_discard_pending_sample();
    stack_t installed = {0}, original = program_stack();
    if (LP_CALL(sigaltstack, NULL, &installed) == 0 && is_agents(&installed) && !may_be_adopted())
        LP_CALL(sigaltstack, &original, NULL);
    lp_thread_signals = (struct lp_thread_signals){0};
}
