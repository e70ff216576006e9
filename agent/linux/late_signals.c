/* Takes over the signals of a running process, and gives them back (agent/linux/signals.h). */
#include "agent/linux/actions.h"
#include "agent/linux/calls.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"

void lp_signals_end(void) {
    /* The default action of a sample that some thread had yet to take would end the process. */
    if (lp_signal_is_borrowed && lp_replaced_action(lp_sample_signal).handler == SIG_DFL)
        lp_signals_discard_all_samples();
    lp_signals_give_back();
    lp_move_handlers(false);
}

void lp_signals_enter_context(ucontext_t *context) {
    uint64_t *mask = lp_mask_of(&context->uc_sigmask), pending = 0;
    bool is_blocked = lp_signal_is_borrowed && *mask & LP_SAMPLE_SIGNAL_BIT;
    LP_CALL(rt_sigpending, &pending, sizeof pending);
    lp_thread_signals = (struct lp_thread_signals){.blocked_with = is_blocked ? *mask : 0};
    if (is_blocked && pending & LP_SAMPLE_SIGNAL_BIT)
        lp_signals_begin_hold();
    else if (is_blocked)
        *mask &= ~LP_SAMPLE_SIGNAL_BIT;
    if (lp_signal_stack)
        context->uc_stack = lp_agent_signal_stack();
}

/* Go asks the kernel whether a thread has an alternate stack, takes one that is there for its own, and dies if that
 * goes away. It is known by its handler for SIGURG. */
static bool may_be_adopted(void) {
    struct sigaction action = {0};
    lp_swap_action(SIGURG, NULL, &action);
    return action.sa_flags & SA_ONSTACK && lp_signal_stack && !lp_signal_stack->program.ss_size;
}

void lp_signals_leave_context(ucontext_t *context) {
    *lp_mask_of(&context->uc_sigmask) = lp_believed_mask(*lp_mask_of(&context->uc_sigmask));
    if (lp_signal_stack && lp_signal_stack_of(&context->uc_stack) && !may_be_adopted())
        context->uc_stack = lp_program_signal_stack();
}

void lp_signals_release_thread(void) {
    if (lp_signal_is_borrowed)
        lp_signals_discard_pending_sample();
    lp_signal_stack_end(may_be_adopted());
    lp_thread_signals = (struct lp_thread_signals){0};
}
