#include "injector/linux/filters.h"

#include <fcntl.h>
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
    {SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED}},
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

static bool allows(const struct sock_fprog *filter) {
    for (size_t i = 0; i < LP_COUNT(NEEDED_CALLS); i++)
        if (lp_filter_verdict(filter, NEEDED_CALLS[i].number, NEEDED_CALLS[i].arguments) != LP_CALL_ALLOWED)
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

struct lp_error *lp_filters_read(struct lp_attacher *attacher, const struct lp_hold *hold, lp_filters *ret) {
    enum {
        MODE,
        COUNT
    };
    static const char *const FIELDS[] = {"Seccomp", "Seccomp_filters", NULL};
    uint64_t own[2], its[2];
    lp_proc_status_fields((uint32_t)getpid(), FIELDS, own);
    LP_VECTOR_EACH (thread, &hold->threads) {
        lp_proc_status_fields(thread->tid, FIELDS, its);
        if (its[MODE] == SECCOMP_MODE_STRICT)
            return lp_errorf(
                "it is under strict seccomp, which forbids the calls that limpet would give it; use limpet run");
        if (its[MODE] == SECCOMP_MODE_DISABLED || read_of_thread(thread->tid, ret))
            continue;
        uint64_t count = LP_MAX(its[COUNT], 1);
        attacher->filters_risked =
            attacher->forces ? LP_MAX(attacher->filters_risked, count) : attacher->filters_risked;
        if (count > attacher->filters_risked && (!own[MODE] || its[COUNT] > own[COUNT]))
            return lp_errorf(
                "it has a seccomp filter, which may kill it for the calls that limpet would give it; run limpet as root, which can read the filter, or add --force");
    }
    bool are_safe = ret->count <= LP_ATTACH_FILTERS_MAX;
    LP_VECTOR_EACH (filter, ret)
        are_safe &= allows(filter);
    return are_safe ? NULL
                    : lp_errorf("its seccomp filter forbids the calls that limpet would give it; use limpet run");
}

void lp_filters_deinit(lp_filters *filters) {
    LP_VECTOR_EACH (filter, filters)
        free(filter->filter);
    LP_VECTOR_DEINIT(filters);
}
