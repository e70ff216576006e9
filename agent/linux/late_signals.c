/* Takes over the signals of a running process, and gives them back (agent/linux/signals.h). */
#include "agent/linux/actions.h"
#include "agent/linux/calls.h"
#include "agent/linux/process.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"
#include "machine.h"

void lp_signals_end(void) {
    lp_signals_give_back();
    lp_move_handlers(false);
}

void lp_signals_enter_context(ucontext_t *context) {
    uint64_t *mask = lp_mask_of(&context->uc_sigmask), pending = 0;
    bool is_blocked = lp_signal_is_borrowed && *mask & LP_SAMPLE_SIGNAL_BIT;
    LP_CALL(rt_sigpending, &pending, sizeof pending);
    bool holds = is_blocked && (pending & LP_SAMPLE_SIGNAL_BIT || lp_must_block_truly(*mask));
    lp_thread_signals = (struct lp_thread_signals){.blocked_with = is_blocked && !holds ? *mask : 0, .holds = holds};
    if (is_blocked && !holds)
        *mask &= ~LP_SAMPLE_SIGNAL_BIT;
    if (lp_signal_stack)
        context->uc_stack = lp_agent_signal_stack(lp_signal_stack);
}

/* Go asks the kernel whether a thread has an alternate stack, takes one that is there for its own, and dies if that
 * goes away. It is known by its handler for SIGURG. */
static bool may_be_adopted(void) {
    struct sigaction action = {0};
    lp_swap_action(SIGURG, NULL, &action);
    return action.sa_flags & SA_ONSTACK && lp_signal_stack && !lp_signal_stack->program.ss_size;
}

bool lp_signals_are_delivering(const ucontext_t *context) {
    if (!lp_signal_stack || !lp_handlers_are_moved)
        return false;
    stack_t own = lp_agent_signal_stack(lp_signal_stack);
    return lp_is_on_stack(&own, lp_context_stack_pointer(context));
}

static void leave_context(ucontext_t *context) {
    *lp_mask_of(&context->uc_sigmask) = lp_believed_mask(*lp_mask_of(&context->uc_sigmask));
    if (lp_signal_stack && lp_signal_stack_of(&context->uc_stack) && !may_be_adopted())
        context->uc_stack = lp_program_signal_stack(lp_signal_stack);
}

static void release_thread(void) {
    lp_signal_stack_end(may_be_adopted());
    lp_thread_signals = (struct lp_thread_signals){0};
}

void lp_signals_leave(ucontext_t *const *contexts, size_t count) {
    if (lp_signal_is_borrowed)
        lp_signals_discard_pending_sample();
    for (size_t i = lp_is_in_signal_hook ? 1 : 0; i < count; i++)
        leave_context(contexts[i]);
    if (lp_is_in_signal_hook)
        lp_thread_signals.must_leave = true;
    else
        release_thread();
}

void lp_signals_end_hook(void) {
    if (LP_UNLIKELY(lp_thread_signals.must_leave) && !lp_memory_is_borrowed()) {
        lp_make_belief_true();
        release_thread();
    }
    lp_is_in_signal_hook = false;
}
