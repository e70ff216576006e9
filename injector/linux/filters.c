#include "injector/linux/filters.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "platform/linux/seccomp_filter.h"
#include "wire/linux/attach.h"

/* Those of dlopen(), and those that the injector has a thread make. The agent is given the filters, and does without
 * what they forbid it. */
static const struct lp_call_probe NEEDED_CALLS[] = {
    {SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}},
    {SYS_read},
    {SYS_fstat},
    {SYS_newfstatat},
    {SYS_close},
    {SYS_brk},
    {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS}},
    {SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}},
    {SYS_mprotect, {0, 0, PROT_READ}},
    {SYS_munmap},
    {SYS_futex},
    {SYS_getpid},
    {SYS_gettid},
    {SYS_tgkill},
    {SYS_rt_sigaction},
    {SYS_rt_sigprocmask},
    {SYS_rt_sigreturn},
    {SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC}},
};

/* A thread also makes its own call again. */
static const struct lp_call_probe FINISHING_CALLS[] = {
    {SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}},
    {SYS_rt_sigprocmask, {SIG_SETMASK}},
    {SYS_rt_sigreturn},
    {SYS_clock_gettime, {CLOCK_MONOTONIC}},
    {SYS_ppoll},
    {SYS_fstat},
    {SYS_readv},
    {SYS_writev},
    {SYS_recvmsg},
    {SYS_sendmsg},
    {SYS_getsockopt, {0, SOL_SOCKET, SO_TYPE}},
    {SYS_ioctl, {0, FIONREAD}},
    {SYS_ioctl, {0, TCGETS}},
};

static bool allow(const lp_filters *filters, const struct lp_call_probe *calls, size_t count) {
    LP_VECTOR_EACH (filter, filters)
        for (size_t i = 0; i < count; i++)
            if (lp_filter_verdict(filter, calls[i].number, calls[i].arguments) != LP_CALL_ALLOWED)
                return false;
    return true;
}

static bool has(const lp_filters *filters, struct sock_fprog filter) {
    LP_VECTOR_EACH (other, filters)
        if (other->len == filter.len && memcmp(other->filter, filter.filter, filter.len * sizeof *filter.filter) == 0)
            return true;
    return false;
}

/* False without CAP_SYS_ADMIN. */
static bool read_of_thread(uint32_t tid, lp_filters *filters) {
    for (long index = 0, count;; index++) {
        if ((count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, NULL)) <= 0)
            return index > 0;
        struct sock_fprog filter = {(uint16_t)count, lp_allocate((size_t)count, sizeof *filter.filter)};
        ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter.filter);
        if (has(filters, filter))
            free(filter.filter);
        else
            LP_VECTOR_PUSH(filters, filter);
    }
}

/* The fields of /proc/PID/status. */
struct confinement {
    uint64_t mode, filter_count;
};

static struct confinement confinement_of(uint32_t tid) {
    uint64_t values[2];
    lp_proc_status_fields(tid, (const char *const[]){"Seccomp", "Seccomp_filters", NULL}, values);
    return (struct confinement){values[0], values[1]};
}

/* For a thread whose filters cannot be read. */
static struct lp_error *judge_unread(struct lp_attacher *attacher, struct confinement its) {
    if (its.mode == SECCOMP_MODE_STRICT)
        return lp_errorf(
            "it is under strict seccomp, which forbids the calls that limpet would give it; use limpet run");
    struct confinement own = confinement_of((uint32_t)getpid());
    uint64_t count = LP_MAX(its.filter_count, 1);
    attacher->filters_risked = attacher->forces ? LP_MAX(attacher->filters_risked, count) : attacher->filters_risked;
    if (count > attacher->filters_risked && (!own.mode || its.filter_count > own.filter_count))
        return lp_errorf(
            "it has a seccomp filter, which may kill it for the calls that limpet would give it; run limpet as root, which can read the filter, or add --force");
    return NULL;
}

static struct lp_error *read_of_all(struct lp_attacher *attacher, const struct lp_hold *hold, lp_filters *ret) {
    struct lp_error *error = NULL;
    LP_VECTOR_EACH (thread, &hold->threads) {
        struct confinement its = confinement_of(thread->tid);
        if (!error && thread->status == LP_THREAD_HELD && its.mode != SECCOMP_MODE_DISABLED &&
            !read_of_thread(thread->tid, ret))
            error = judge_unread(attacher, its);
    }
    return error;
}

struct lp_error *lp_filters_read(struct lp_attacher *attacher, const struct lp_hold *hold, lp_filters *ret) {
    struct lp_error *error = read_of_all(attacher, hold, ret);
    if (error || (ret->count <= LP_ATTACH_FILTERS_MAX && allow(ret, NEEDED_CALLS, LP_COUNT(NEEDED_CALLS))))
        return error;
    return lp_errorf("its seccomp filter forbids the calls that limpet would give it; use limpet run");
}

bool lp_filters_let_calls_finish(struct lp_attacher *attacher, const struct lp_hold *hold) {
    lp_filters filters = {0};
    struct lp_error *error = read_of_all(attacher, hold, &filters);
    bool are_safe = !error && allow(&filters, FINISHING_CALLS, LP_COUNT(FINISHING_CALLS));
    lp_error_destroy(error);
    lp_filters_deinit(&filters);
    return are_safe;
}

static bool can_read_filters(void) {
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3}, sets);
    return sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN) &&
           confinement_of((uint32_t)getpid()).mode == SECCOMP_MODE_DISABLED;
}

struct lp_error *lp_filters_obstacle(struct lp_attacher *attacher, uint32_t tid) {
    struct confinement its = confinement_of(tid);
    if (its.mode == SECCOMP_MODE_DISABLED || (its.mode == SECCOMP_MODE_FILTER && can_read_filters()))
        return NULL;
    return judge_unread(attacher, its);
}

void lp_filters_deinit(lp_filters *filters) {
    LP_VECTOR_EACH (filter, filters)
        free(filter->filter);
    LP_VECTOR_DEINIT(filters);
}
