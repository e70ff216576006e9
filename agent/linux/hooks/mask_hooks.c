/* Masks, waits and alternate stacks, through which a program could see the agent's signal (agent/linux/signals.h). */
#include "agent/linux/calls.h"
#include "agent/linux/hooks/raw_calls.h"
#include "agent/linux/leaks/parking.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

static bool is_in_use(void) {
    lp_agent_catch_up();
    return lp_signal_is_borrowed;
}

static uint64_t mask_after(int how, uint64_t before, uint64_t change) {
    /* The kernel and libc never let these be blocked. */
    change &=
        ~(LP_SIGNAL_BIT(SIGKILL) | LP_SIGNAL_BIT(SIGSTOP) | LP_SIGNAL_BIT(__SIGRTMIN) | LP_SIGNAL_BIT(__SIGRTMIN + 1));
    if (how == SIG_SETMASK)
        return change;
    return how == SIG_BLOCK ? before | change : before & ~change;
}

/* A signal that is truly blocked already, as it is in a handler, must stay so. */
static bool can_leave_unblocked(int how) {
    return how == SIG_BLOCK || (how == SIG_SETMASK && !(lp_true_mask() & LP_SAMPLE_SIGNAL_BIT));
}

int lp_change_believed_mask(lp_mask_function *real, int how, const sigset_t *set, sigset_t *old) {
    struct lp_thread_signals *signals = &lp_thread_signals;
    if (!lp_signal_is_borrowed || (!signals->blocked_with && !signals->holds && !lp_has_sample_signal(set)))
        return real(how, set, old);

    bool changes_belief = set && !signals->holds && !lp_memory_is_borrowed();
    uint64_t change = set ? *lp_mask_of(set) : 0;
    sigset_t trimmed = {0}, before;
    *lp_mask_of(&trimmed) = change & ~LP_SAMPLE_SIGNAL_BIT;
    if (changes_belief && lp_has_sample_signal(set) && can_leave_unblocked(how))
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
    return lp_change_believed_mask(lp_next.sigprocmask, how, set, old);
}

LP_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    lp_agent_catch_up();
    return lp_change_believed_mask(lp_next.pthread_sigmask, how, set, old);
}

static stack_t believed_stack(const stack_t *installed) {
    stack_t stack = lp_thread_signals.program_stack;
    stack.ss_flags = stack.ss_sp ? stack.ss_flags | (installed->ss_flags & SS_ONSTACK) : SS_DISABLE;
    return stack;
}

LP_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    lp_agent_catch_up();
    if (!lp_thread_signals.agent_stack)
        return lp_next.sigaltstack(stack, old);
    /* For a moment the stack may be one that is too small for a sample. */
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
    int result = lp_next.sigaltstack(stack, old);
    if (result == 0 && old && old->ss_sp == lp_thread_signals.agent_stack)
        *old = believed_stack(old);
    stack_t installed = {0};
    if (result == 0 && stack && !lp_memory_is_borrowed() && LP_CALL(sigaltstack, NULL, &installed) == 0) {
        lp_self.shares_home |= lp_range_has(lp_self.home, (uintptr_t)installed.ss_sp);
        lp_signals_choose_stack(&installed);
    }
    if (!(mask & LP_SAMPLE_SIGNAL_BIT))
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
    return result;
}

LP_EXPORT int sigpending(sigset_t *set) {
    bool in_use = is_in_use();
    int result = lp_next.sigpending(set);
    if (result != 0 || !in_use || !lp_has_sample_signal(set))
        return result;
    lp_signals_discard_pending_sample();
    return lp_next.sigpending(set);
}

/* A set that was filled by memset has libc's own signals in it. */
static const uint64_t PARKING_BIT = LP_SIGNAL_BIT(LP_PARKING_SIGNAL);

static bool has_agents_signal(const sigset_t *set) {
    return (is_in_use() && lp_has_sample_signal(set)) ||
           (lp_agent.settings.scans_leaks && set && *lp_mask_of(set) & PARKING_BIT);
}

static int wait_for_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    sigset_t wanted = {0};
    *lp_mask_of(&wanted) = *lp_mask_of(set) & ~PARKING_BIT;
    siginfo_t own_info;
    if (!info)
        info = &own_info;
    int number;
    do
        number = lp_next.sigtimedwait(&wanted, info, timeout);
    while (number > 0 && lp_is_sample_signal(info));
    lp_signals_end_hold();
    return number;
}

LP_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    return has_agents_signal(set) ? wait_for_signal(set, info, timeout) : lp_next.sigtimedwait(set, info, timeout);
}

LP_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return has_agents_signal(set) ? wait_for_signal(set, info, NULL) : lp_next.sigwaitinfo(set, info);
}

LP_EXPORT int sigwait(const sigset_t *set, int *ret) {
    if (!has_agents_signal(set))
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

/* The calls below swap the mask for the length of a wait. A signal that the program believes blocked must be truly
 * blocked until the wait begins, and must not be held back during it. */
static bool block_for_wait(const sigset_t *during) {
    if (!is_in_use() || !during || !lp_thread_signals.blocked_with || !lp_signals_program_has_handler())
        return false;
    uint64_t mask = lp_true_mask();
    if (lp_believed_mask(mask) == mask)
        return false;
    lp_signals_block_for_wait();
    return true;
}

static int after_wait(int result) {
    lp_signals_end_wait();
    return result;
}

#define WAIT_WITH(mask, call) (block_for_wait(mask) ? after_wait(lp_next.call) : lp_next.call)

LP_EXPORT int sigsuspend(const sigset_t *mask) {
    return WAIT_WITH(mask, sigsuspend(mask));
}

LP_EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    return WAIT_WITH(mask, ppoll(fds, count, timeout, mask));
}

LP_EXPORT int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
                      const sigset_t *mask) {
    return WAIT_WITH(mask, pselect(count, in, out, odd, timeout, mask));
}

LP_EXPORT int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask) {
    return WAIT_WITH(mask, epoll_pwait(fd, events, count, timeout, mask));
}
