#include "agent/linux/hooks/raw_calls.h"

#include <sys/syscall.h>

#include "agent/linux/actions.h"
#include "agent/linux/crash.h"
#include "agent/linux/delivery.h"
#include "agent/linux/masked_wait.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

static bool is_null_or_readable(long pointer) {
    return !pointer || lp_os_can_read((uintptr_t)pointer);
}

/* Programs pass bad pointers to these on purpose, to learn whether memory is mapped. */
static bool has_sound_arguments(const long arguments[6]) {
    lp_agent_catch_up();
    return arguments[3] == sizeof(uint64_t) && is_null_or_readable(arguments[1]) && is_null_or_readable(arguments[2]);
}

/* libc refuses the signals that it keeps for itself, and puts in a restorer of its own. */
static bool action_matters(int number, const struct lp_kernel_action *wanted) {
    if (number == __SIGRTMIN || number == __SIGRTMIN + 1)
        return false;
    return lp_is_borrowed_signal(number) || lp_crashes_are_watched_for(number) ||
           (wanted && lp_action_needs_agent(number, wanted->handler, wanted->flags));
}

bool lp_raw_call_matters(long number, const long arguments[6]) {
    switch (number) {
    case SYS_execve:
    case SYS_execveat:
    case SYS_mlockall:
    case SYS_sigaltstack:
    case SYS_rt_sigsuspend:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        return true;
    case SYS_exit_group:
        return lp_agent.settings.scans_leaks;
    case SYS_rt_sigprocmask:
    case SYS_rt_sigaction:
        return has_sound_arguments(arguments);
    default:
        return false;
    }
}

static long pass_on(long number, const long a[6]) {
    return LP_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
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

static long raw_action(const long a[6]) {
    int number = (int)a[0];
    struct lp_kernel_action *wanted = (struct lp_kernel_action *)a[1], *old = (struct lp_kernel_action *)a[2];
    if (action_matters(number, wanted))
        return swap_raw_action(number, wanted, old);
    long result = pass_on(SYS_rt_sigaction, a);
    if (result == 0 && old && old->handler_with_info == lp_on_signal) {
        struct lp_kernel_action program = lp_replaced_action(number);
        program.flags |= old->flags & LP_ACTION_HAS_RESTORER;
        program.restorer = old->restorer;
        *old = program;
    }
    return result;
}

static int change_raw_mask(int how, const sigset_t *set, sigset_t *old) {
    return (int)lp_next.syscall(SYS_rt_sigprocmask, how, set, old, sizeof(uint64_t));
}

static long wait_with_mask(long number, const long arguments[6], const void *mask_pointer) {
    long result;
    LP_WAIT_WITH_MASK(result, mask_pointer, pass_on(number, arguments));
    return result;
}

/* By its flags, the argument is the mask, or a structure that begins with a pointer to it, or no address at all. */
static const void *io_uring_mask_pointer(const long a[6]) {
    enum {
        WAITS = 1,
        HAS_STRUCTURE = 8,
        IS_REGISTERED = 64
    };
    if (!(a[3] & WAITS) || a[3] & IS_REGISTERED)
        return NULL;
    return a[3] & HAS_STRUCTURE ? (const void *)a[4] : &a[4];
}

static long send_to_thread(long number, const long arguments[6], long tid, long signal) {
    lp_signals_before_sending((int)signal, lp_self.thread && lp_self.thread->tid == (uint32_t)tid);
    return pass_on(number, arguments);
}

long lp_raw_call(long number, const long arguments[6]) {
    const long *a = arguments;
    switch (number) {
    case SYS_execve:
        return execve((const char *)a[0], (char **)a[1], (char **)a[2]);
    case SYS_execveat:
        return execveat((int)a[0], (const char *)a[1], (char **)a[2], (char **)a[3], (int)a[4]);
    case SYS_exit_group:
        lp_record_raw_exit((int)a[0]);
        return pass_on(number, a);
    case SYS_mlockall:
        return mlockall((int)a[0]);
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a[0], (stack_t *)a[1]);
    case SYS_rt_sigaction:
        return raw_action(a);
    case SYS_rt_sigprocmask:
        return lp_change_believed_mask(change_raw_mask, (int)a[0], (const sigset_t *)a[1], (sigset_t *)a[2]);
    case SYS_tkill:
        return send_to_thread(number, a, a[0], a[1]);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        return send_to_thread(number, a, a[1], a[2]);
    case SYS_rt_sigsuspend:
        return wait_with_mask(number, a, &a[0]);
    case SYS_ppoll:
        return wait_with_mask(number, a, &a[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return wait_with_mask(number, a, &a[4]);
    case SYS_io_uring_enter:
        return wait_with_mask(number, a, io_uring_mask_pointer(a));
    default: /* pselect6 and io_pgetevents take a structure that begins with the pointer */
        return wait_with_mask(number, a, (const void *)a[5]);
    }
}
