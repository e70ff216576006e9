/* prctl() and syscall(), by which a program confines itself or names a thread. */
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdarg.h>

#include "agent/linux/actions.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/crash.h"
#include "agent/linux/hooks/raw_calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/sandbox.h"
#include "system_call.h"

static bool is_readable(const void *start, size_t size) {
    bool can_ask = lp_os_can_read((uintptr_t)&size); /* an earlier filter may forbid it */
    return start && size &&
           (!can_ask || (lp_os_can_read((uintptr_t)start) && lp_os_can_read((uintptr_t)start + size - 1)));
}

/* The filter that the call would install, or NULL. Libraries probe for seccomp with pointers that are not valid. */
static const struct sock_fprog *filter_of(long number, const long arguments[6]) {
    bool installs =
        (number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_FILTER) ||
        (number == SYS_seccomp && (int)arguments[0] == SECCOMP_SET_MODE_FILTER);
    const struct sock_fprog *filter = (const struct sock_fprog *)arguments[2];
    if (!installs || !is_readable(filter, sizeof *filter))
        return NULL;
    return filter->len <= BPF_MAXINSNS && is_readable(filter->filter, filter->len * sizeof *filter->filter) ? filter
                                                                                                            : NULL;
}

/* Strict seccomp turns the cycle counter off too. */
static bool disables_clock(long number, const long arguments[6]) {
    int operation = (int)arguments[0];
    if (number == SYS_seccomp)
        return operation == SECCOMP_SET_MODE_STRICT && (int)arguments[1] == 0 && arguments[2] == 0;
    return number == SYS_prctl && ((operation == PR_SET_SECCOMP && arguments[1] == SECCOMP_MODE_STRICT) ||
                                   (operation == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV));
}

static void stop_recording(void) {
    static struct sock_filter forbid_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD);
    lp_record_usage(LP_USAGE_SO_FAR);
    lp_areas_stop_sampling(LP_NOTICE_NO_CLOCK);
    lp_crashes_stop_watching();
    lp_agent.phase = LP_PHASE_PASSIVE;
    if (lp_self.thread)
        lp_self.thread->records_heap = false;
    lp_sandbox_add(&(struct sock_fprog){1, &forbid_all});
}

static long pass_on(bool by_prctl, long number, const long arguments[6]) {
    const long *a = arguments;
    return by_prctl ? lp_next.prctl((int)a[0], a[1], a[2], a[3], a[4])
                    : lp_next.syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static bool allows(const struct sock_fprog *filter, long number) {
    return lp_filter_verdict(filter, number, (const long[6]){0}) == LP_CALL_ALLOWED;
}

/* The filter is noted first, because a sample may be taken at any moment after it is installed. */
static long install_filter(bool by_prctl, long number, const long arguments[6], const struct sock_fprog *filter) {
    if (lp_agent.settings.sample_period && !allows(filter, SYS_rt_sigreturn))
        lp_areas_stop_sampling(LP_NOTICE_NO_SIGNALS);
    if (!allows(filter, SYS_rt_sigreturn))
        lp_move_handlers(false);
    /* Without these, a fatal signal could not be passed on. */
    if (!allows(filter, SYS_rt_sigreturn) || !allows(filter, SYS_rt_sigaction) ||
        !allows(filter, SYS_rt_tgsigqueueinfo) || !allows(filter, SYS_getpid) || !allows(filter, SYS_gettid))
        lp_crashes_stop_watching();
    lp_record_usage(LP_USAGE_SO_FAR);
    size_t handle = lp_sandbox_add(filter);
    long result = pass_on(by_prctl, number, arguments);
    if (result < 0)
        lp_sandbox_withdraw(handle);
    return result;
}

static long control(bool by_prctl, long number, const long arguments[6]) {
    lp_agent_catch_up();
    const struct sock_fprog *filter = filter_of(number, arguments);
    if (filter && !lp_memory_is_borrowed())
        return install_filter(by_prctl, number, arguments, filter);
    if (filter)
        lp_sandbox_confine_child();
    if (disables_clock(number, arguments) && !lp_memory_is_borrowed())
        stop_recording();

    long result = pass_on(by_prctl, number, arguments);
    if (result == 0 && number == SYS_prctl && (int)arguments[0] == PR_SET_NAME && !lp_memory_is_borrowed()) {
        const char *name = (const char *)arguments[1];
        long tid = LP_CALL(gettid);
        if (tid > 0)
            lp_visit_put(LP_RECORD_THREAD_NAME, (uint32_t)tid, name, strnlen(name, 15));
    }
    return result;
}

LP_EXPORT int prctl(int operation, ...) {
    va_list list;
    va_start(list, operation);
    long arguments[6] = {operation};
    for (size_t i = 1; i < 5; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return (int)control(true, SYS_prctl, arguments);
}

static bool is_fork(long number, const long arguments[6]) {
    if (number == SYS_clone)
        return !(arguments[0] & CLONE_VM) && !arguments[1];
    const struct clone_args *wanted = (const struct clone_args *)arguments[0];
    return number == LP_FORK_CALL || (number == SYS_clone3 && is_readable(wanted, sizeof *wanted) &&
                                      !(wanted->flags & CLONE_VM) && !wanted->stack);
}

static long fork_raw(long number, const long arguments[6]) {
    long pid = pass_on(false, number, arguments);
    lp_process_wipe_after_fork(NULL);
    return pid;
}

LP_EXPORT long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    long a[6];
    for (size_t i = 0; i < LP_COUNT(a); i++)
        a[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_prctl || number == SYS_seccomp)
        return control(false, number, a);
    if (lp_raw_call_matters(number, a))
        return lp_raw_call(number, a);
    if (lp_agent.wipes_by_hand && is_fork(number, a))
        return fork_raw(number, a);
    return LP_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
