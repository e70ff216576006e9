/* The calls through which a program could see that the agent has borrowed a signal (agent/linux/signals.h). */
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

static bool is_in_use(void) {
    lp_agent_catch_up();
    return lp_signal_is_borrowed;
}

static bool has_sample_signal(const sigset_t *set) {
    return set && *lp_mask_of(set) & LP_SAMPLE_SIGNAL_BIT;
}

/* The signals whose handlers block the sample signal only because the agent made them. */
static _Atomic uint64_t shielded_signals;

/* A sample must not land on an alternate stack that one of the program's handlers is using: there may be no room. */
static int swap_shielded_action(int number, const struct sigaction *action, struct sigaction *old) {
    uint64_t bit = (uint64_t)1 << (unsigned)(number - 1) % 64;
    bool was_shielded = shielded_signals & bit;
    bool shields = action && action->sa_flags & SA_ONSTACK && !has_sample_signal(&action->sa_mask);
    struct sigaction shielded;
    if (shields) {
        shielded = *action;
        *lp_mask_of(&shielded.sa_mask) |= LP_SAMPLE_SIGNAL_BIT;
    }
    if (lp_next.sigaction(number, shields ? &shielded : action, old) != 0)
        return -1;
    if (old && was_shielded && old->sa_flags & SA_ONSTACK)
        *lp_mask_of(&old->sa_mask) &= ~LP_SAMPLE_SIGNAL_BIT;
    if (action && shields != was_shielded && !lp_memory_is_borrowed())
        shielded_signals ^= bit;
    return 0;
}

LP_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!is_in_use())
        return lp_next.sigaction(number, action, old);
    if (number != LP_SAMPLE_SIGNAL)
        return swap_shielded_action(number, action, old);
    lp_signals_swap_action(action, old);
    return 0;
}

static sighandler_t swap_handler(sighandler_t handler, unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    *lp_mask_of(&action.sa_mask) = flags & SA_NODEFER ? 0 : LP_SAMPLE_SIGNAL_BIT;
    lp_signals_swap_action(&action, &old);
    return old.sa_handler;
}

LP_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    bool is_ours = is_in_use() && number == LP_SAMPLE_SIGNAL && handler != SIG_ERR;
    return is_ours ? swap_handler(handler, SA_RESTART) : lp_next.signal(number, handler);
}

LP_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
    bool is_ours = is_in_use() && number == LP_SAMPLE_SIGNAL && handler != SIG_ERR;
    return is_ours ? swap_handler(handler, SA_RESETHAND | SA_NODEFER) : lp_next.sysv_signal(number, handler);
}

/* What signal() becomes in a program built as strict ISO C. */
LP_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return sysv_signal(number, handler);
}

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

static uint64_t mask_after(int how, uint64_t before, uint64_t change) {
    /* The kernel and libc never let these be blocked. */
    change &= ~((uint64_t)1 << (SIGKILL - 1) | (uint64_t)1 << (SIGSTOP - 1) | (uint64_t)3 << (__SIGRTMIN - 1));
    if (how == SIG_SETMASK)
        return change;
    return how == SIG_BLOCK ? before | change : before & ~change;
}

/* A signal that is truly blocked already, as it is in a handler, must stay so. */
static bool can_leave_unblocked(int how) {
    return how == SIG_BLOCK || (how == SIG_SETMASK && !(lp_true_mask() & LP_SAMPLE_SIGNAL_BIT));
}

static int change_mask(mask_function *real, int how, const sigset_t *set, sigset_t *old) {
    struct lp_thread_signals *signals = &lp_thread_signals;
    if (!lp_signal_is_borrowed || (!signals->blocked_with && !signals->holds && !has_sample_signal(set)))
        return real(how, set, old);

    bool changes_belief = set && !signals->holds && !lp_memory_is_borrowed();
    uint64_t change = set ? *lp_mask_of(set) : 0;
    sigset_t trimmed = {0}, before;
    *lp_mask_of(&trimmed) = change & ~LP_SAMPLE_SIGNAL_BIT;
    if (changes_belief && has_sample_signal(set) && can_leave_unblocked(how))
        set = &trimmed;
    if (!old)
        old = &before;
    int result = real(how, set, old);
    if (result != 0)
        return result;

    *lp_mask_of(old) = lp_believed_mask(*lp_mask_of(old));
    if (changes_belief) {
        uint64_t after = mask_after(how, *lp_mask_of(old), change);
        signals->blocked_with = after & LP_SAMPLE_SIGNAL_BIT ? after : 0;
    }
    lp_signals_end_hold();
    return 0;
}

LP_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    lp_agent_catch_up();
    return change_mask(lp_next.sigprocmask, how, set, old);
}

LP_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    lp_agent_catch_up();
    return change_mask(lp_next.pthread_sigmask, how, set, old);
}

static stack_t believed_stack(const stack_t *installed) {
    stack_t stack = lp_thread_signals.program_stack;
    stack.ss_flags = stack.ss_sp ? stack.ss_flags | (installed->ss_flags & SS_ONSTACK) : SS_DISABLE;
    return stack;
}

LP_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    if (!is_in_use() || !lp_thread_signals.agent_stack)
        return lp_next.sigaltstack(stack, old);
    /* For a moment the stack may be one that is too small for a sample. */
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
    int result = lp_next.sigaltstack(stack, old);
    if (result == 0 && old && old->ss_sp == lp_thread_signals.agent_stack)
        *old = believed_stack(old);
    stack_t installed;
    if (result == 0 && stack && !lp_memory_is_borrowed() && LP_CALL(sigaltstack, NULL, &installed) == 0)
        lp_signals_choose_stack(&installed);
    if (!(mask & LP_SAMPLE_SIGNAL_BIT))
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
    return result;
}

/* A sample is pending only where the signal is truly blocked, as in a handler. Whatever else is pending is put back. */
static void discard_pending_sample(void) {
    uint64_t wanted = LP_SAMPLE_SIGNAL_BIT;
    siginfo_t info;
    if (lp_thread_signals.holds ||
        LP_CALL(rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, sizeof wanted) != LP_SAMPLE_SIGNAL)
        return;
    if (!lp_is_sample_signal(&info))
        lp_signals_raise_again(&info);
}

LP_EXPORT int sigpending(sigset_t *set) {
    bool in_use = is_in_use();
    int result = lp_next.sigpending(set);
    if (result != 0 || !in_use || !has_sample_signal(set))
        return result;
    discard_pending_sample();
    return lp_next.sigpending(set);
}

static int wait_for_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    siginfo_t own_info;
    if (!info)
        info = &own_info;
    int number;
    do
        number = lp_next.sigtimedwait(set, info, timeout);
    while (number > 0 && lp_is_sample_signal(info));
    lp_signals_end_hold();
    return number;
}

LP_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    return is_in_use() && has_sample_signal(set) ? wait_for_signal(set, info, timeout)
                                                 : lp_next.sigtimedwait(set, info, timeout);
}

LP_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return is_in_use() && has_sample_signal(set) ? wait_for_signal(set, info, NULL) : lp_next.sigwaitinfo(set, info);
}

LP_EXPORT int sigwait(const sigset_t *set, int *ret) {
    if (!is_in_use() || !has_sample_signal(set))
        return lp_next.sigwait(set, ret);
    int number;
    do
        number = wait_for_signal(set, NULL, NULL);
    while (number < 0 && errno == EINTR);
    if (number < 0)
        return errno;
    *ret = number;
    return 0;
}
