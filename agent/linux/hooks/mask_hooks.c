/* Masks and waits for signals, through which a program could see the agent's signal (agent/linux/signals.h). */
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

static int change_mask(lp_mask_function *real, int how, const sigset_t *set, sigset_t *old) {
    struct lp_thread_signals *signals = &lp_thread_signals;
    if (set && how != SIG_UNBLOCK)
        lp_signals_before_blocking(*lp_mask_of(set));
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
        /* A handler's additions end when it returns, and the belief must outlast them. */
        bool adds = how == SIG_BLOCK && signals->blocked_with && lp_has_sample_signal(old);
        signals->blocked_with = adds ? signals->blocked_with : after & LP_SAMPLE_SIGNAL_BIT ? after : 0;
    }
    lp_signals_end_hold();
    return 0;
}

int lp_change_believed_mask(lp_mask_function *real, int how, const sigset_t *set, sigset_t *old) {
    const struct lp_thread_signals *signals = &lp_thread_signals;
    if (!lp_signal_is_borrowed || (!signals->blocked_with && !signals->holds && !lp_has_sample_signal(set)))
        return real(how, set, old);
    lp_is_in_signal_hook = true;
    int result = change_mask(real, how, set, old);
    lp_signals_end_hook();
    return result;
}

LP_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    lp_agent_catch_up();
    return lp_change_believed_mask(lp_next.sigprocmask, how, set, old);
}

LP_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    lp_agent_catch_up();
    return lp_change_believed_mask(lp_next.pthread_sigmask, how, set, old);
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
