#include "agent/linux/signal_stack.h"

#include "agent/linux/calls.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/signals.h"
#include "system_call.h"
#include "thread_pointer.h"

LP_THREAD_LOCAL struct lp_signal_stack *lp_signal_stack;

stack_t lp_agent_signal_stack(const struct lp_signal_stack *header) {
    size_t size = LP_SIGNAL_STACK_SIZE - sizeof *header;
    return (stack_t){.ss_sp = (char *)header - size, .ss_size = size};
}

stack_t lp_program_signal_stack(const struct lp_signal_stack *header) {
    return header->program.ss_size ? header->program : (stack_t){.ss_flags = SS_DISABLE};
}

bool lp_is_on_program_signal_stack(void) {
    const struct lp_signal_stack *stack = lp_signal_stack;
    return stack && !(stack->program.ss_flags & LP_STACK_AUTODISARM) &&
           lp_is_on_stack(&stack->program, (uintptr_t)&stack);
}

/* The kernel changes the stack only for a thread that is not on it. */
static void install_from_elsewhere(const stack_t *stack) {
    const long arguments[6] = {(long)stack};
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, UINT64_MAX);
    if (lp_sandbox_verdict(SYS_sigaltstack, arguments) == LP_CALL_ALLOWED)
        lp_enter_kernel_from((char *)stack->ss_sp + stack->ss_size, SYS_sigaltstack, arguments);
    lp_change_true_mask(SIG_SETMASK, mask);
}

void lp_signal_stack_reinstall(void) {
    struct lp_signal_stack *header = lp_signal_stack;
    if (!header)
        return;
    stack_t installed = {0}, own = lp_agent_signal_stack(header);
    if (LP_CALL(sigaltstack, NULL, &installed) != 0 || installed.ss_sp == own.ss_sp)
        return;
    lp_self.shares_home |= lp_range_has(lp_self.home, (uintptr_t)installed.ss_sp);
    header->program = installed.ss_flags & SS_DISABLE ? (stack_t){0} : installed;
    header->program.ss_flags &= ~SS_ONSTACK;
    if (installed.ss_flags & SS_ONSTACK)
        install_from_elsewhere(&own);
    else
        LP_CALL(sigaltstack, &own, NULL);
}

void lp_signal_stack_begin(void *memory) {
    struct lp_signal_stack *header = (struct lp_signal_stack *)((char *)memory + LP_SIGNAL_STACK_SIZE) - 1;
    if (header != lp_signal_stack) /* a forked child keeps its parent's */
        *header = (struct lp_signal_stack){.self = header, .thread_pointer = lp_thread_pointer_if_readable()};
    lp_signal_stack = header;
    lp_signal_stack_reinstall();
}

void lp_signal_stack_end(bool keeps_agents) {
    if (!lp_signal_stack)
        return;
    stack_t installed = {0}, original = lp_program_signal_stack(lp_signal_stack);
    if (!keeps_agents && LP_CALL(sigaltstack, NULL, &installed) == 0 && lp_signal_stack_of(&installed))
        LP_CALL(sigaltstack, &original, NULL);
    lp_signal_stack = NULL;
}
