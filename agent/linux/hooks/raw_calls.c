#include "agent/linux/hooks/raw_calls.h"

#include <sys/syscall.h>

#include "agent/linux/crash.h"
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

static bool is_null_or_readable(long pointer) {
    return !pointer || lp_os_can_read((uintptr_t)pointer);
}

bool lp_raw_call_matters(long number, const long arguments[6]) {
    if (number == SYS_execve || number == SYS_execveat || number == SYS_sigaltstack)
        return true;
    if ((number != SYS_rt_sigaction && number != SYS_rt_sigprocmask) || arguments[3] != sizeof(uint64_t))
        return false;
    lp_agent_catch_up();
    int signal = (int)arguments[0];
    bool is_watched = (signal == lp_sample_signal && lp_signal_is_borrowed) || lp_crashes_are_watched_for(signal);
    /* Programs pass bad pointers to these on purpose, to learn whether memory is mapped. */
    return (number == SYS_rt_sigprocmask || is_watched) && is_null_or_readable(arguments[1]) &&
           is_null_or_readable(arguments[2]);
}

static int swap_raw_action(int number, const struct lp_kernel_action *wanted, struct lp_kernel_action *old) {
    struct sigaction action = {0}, before;
    if (wanted) {
        action = (struct sigaction){.sa_handler = wanted->handler, .sa_flags = (int)wanted->flags};
        *lp_mask_of(&action.sa_mask) = wanted->mask;
    }
    int result = sigaction(number, wanted ? &action : NULL, &before);
    if (result == 0 && old)
        *old = (struct lp_kernel_action){
            {before.sa_handler}, (unsigned)before.sa_flags, before.sa_restorer, *lp_mask_of(&before.sa_mask)};
    return result;
}

static int change_raw_mask(int how, const sigset_t *set, sigset_t *old) {
    return (int)lp_next.syscall(SYS_rt_sigprocmask, how, set, old, sizeof(uint64_t));
}

long lp_raw_call(long number, const long arguments[6]) {
    const long *a = arguments;
    switch (number) {
    case SYS_execve:
        return execve((const char *)a[0], (char **)a[1], (char **)a[2]);
    case SYS_execveat:
        return execveat((int)a[0], (const char *)a[1], (char **)a[2], (char **)a[3], (int)a[4]);
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a[0], (stack_t *)a[1]);
    case SYS_rt_sigaction:
        return swap_raw_action((int)a[0], (const struct lp_kernel_action *)a[1], (struct lp_kernel_action *)a[2]);
    default:
        return lp_change_believed_mask(change_raw_mask, (int)a[0], (const sigset_t *)a[1], (sigset_t *)a[2]);
    }
}
