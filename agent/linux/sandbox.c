#include "agent/linux/sandbox.h"

#include <sys/syscall.h>

#include "agent/thread.h"
#include "system_call.h"

/* The kernel's own limit on the instructions of a thread's filters. */
enum {
    INSTRUCTIONS_MAX = 32768,
    FILTERS_MAX = 256
};

static struct sock_filter instructions[INSTRUCTIONS_MAX];
static _Atomic size_t instruction_count, filter_count;
static _Atomic size_t filters_not_kept;
static struct {
    struct sock_fprog filter;
    _Atomic bool in_force;
} filters[FILTERS_MAX];

/* The child shares it with the thread that is waiting for it. */
static LP_THREAD_LOCAL long confined_child;

void lp_sandbox_confine_child(void) {
    confined_child = lp_enter_kernel(SYS_getpid, (const long[6]){0});
}

enum lp_seccomp_verdict lp_sandbox_verdict(long number, const long arguments[6]) {
    if (LP_UNLIKELY(confined_child) && number != SYS_getpid) {
        if (lp_enter_kernel(SYS_getpid, (const long[6]){0}) == confined_child)
            return LP_CALL_FATAL;
        confined_child = 0;
    }
    enum lp_seccomp_verdict worst = filters_not_kept ? LP_CALL_FATAL : LP_CALL_ALLOWED;
    for (size_t i = 0, count = lp_least(filter_count, FILTERS_MAX); i < count; i++) {
        enum lp_seccomp_verdict verdict =
            filters[i].in_force ? lp_filter_verdict(&filters[i].filter, number, arguments) : worst;
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

size_t lp_sandbox_add(const struct sock_fprog *filter) {
    size_t handle = filter_count++, at = atomic_fetch_add(&instruction_count, filter->len);
    if (handle >= FILTERS_MAX || at + filter->len > INSTRUCTIONS_MAX) {
        filters_not_kept++;
        return FILTERS_MAX;
    }
    memcpy(&instructions[at], filter->filter, filter->len * sizeof *instructions);
    filters[handle].filter = (struct sock_fprog){filter->len, &instructions[at]};
    filters[handle].in_force = true;
    return handle;
}

void lp_sandbox_withdraw(size_t handle) {
    if (handle == FILTERS_MAX)
        filters_not_kept--;
    else
        filters[handle].in_force = false;
}

void lp_sandbox_clear(void) {
    filter_count = instruction_count = filters_not_kept = 0;
}
