/* On arm64 the kernel has dealt with an interrupted call before the tracer sees the thread. It has either set the
 * thread back to the instruction, or overwritten the first argument with EINTR; and the rest of what it knows is lost
 * as soon as the thread is made to do something else. */
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/memory.h"
#include "dwarf_registers.h"
#include "injector/linux/hold.h"
#include "instructions.h"
#include "wire/linux/perf_timer.h"

/* The kernel still has the first argument of the thread's last call, but tells it only at a stop in a call. It knows
 * such a stop by the siginfo_t, which is the tracer's to set. */
static bool read_last_first_argument(uint32_t tid, uint64_t *ret) {
    siginfo_t actual, as_in_call = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
    struct __ptrace_syscall_info call = {0};
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &actual) != 0 || ptrace(PTRACE_SETSIGINFO, tid, 0, &as_in_call) != 0)
        return false;
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    ptrace(PTRACE_SETSIGINFO, tid, 0, &actual);
    *ret = call.seccomp.args[0];
    return call.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

static bool peek(uint32_t tid, uint64_t address, uint64_t *ret) {
    errno = 0;
    *ret = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address, 0);
    return errno == 0;
}

/* Whether a handler's frame for this very place and result lies below the stack pointer. */
static bool may_be_back_from_handler(const struct lp_held_thread *thread) {
    const struct user_regs_struct *now = &thread->state.general;
    uint64_t result, sp, pc;
    for (uint64_t size = LP_SIGNAL_FRAME_SIZE; size < 4 * (uint64_t)LP_SIGNAL_FRAME_SIZE; size += 16) {
        uint64_t saved = (now->sp & -(uint64_t)16) - size + LP_SIGNAL_REGISTERS;
        if (!peek(thread->tid, saved, &result))
            return false;
        if (result == now->regs[0] && peek(thread->tid, saved + LP_DWARF_SP * sizeof sp, &sp) && sp == now->sp &&
            peek(thread->tid, saved + LP_DWARF_PC * sizeof pc, &pc) && pc == now->pc)
            return true;
    }
    return false;
}

/* Of the descriptors, only these kinds make a call fail after a stop. */
static bool suits_call(uint32_t tid, uint64_t number, uint64_t argument) {
    if (number == SYS_rt_sigtimedwait || number == SYS_io_getevents)
        return peek(tid, argument, &argument);
    if (number == SYS_semop || number == SYS_semtimedop)
        return true;
    const char *kind = number == SYS_epoll_pwait || number == SYS_epoll_pwait2 ? "anon_inode:[eventpoll]"
                       : number == SYS_io_uring_enter                          ? "anon_inode:[io_uring]"
                                                                               : "socket:";
    char name[32] = "", *path = lp_format("/proc/%u/fd/%d", tid, (int)argument);
    bool suits = readlink(path, name, sizeof name - 1) > 0 && strncmp(name, kind, strlen(kind)) == 0;
    free(path);
    return suits;
}

static bool was_asleep_in(const struct lp_held_thread *thread, uint64_t number, uint64_t first_argument) {
    return thread->before.call.number == (long)number && thread->before.pc == lp_state_pc(&thread->state) &&
           thread->before.call.arguments[0] == first_argument;
}

/* The last call may have been the return from a handler, perhaps on another stack. So unless the thread was seen asleep
 * with that very argument, it is checked. */
static bool recall_first_argument(const struct lp_held_thread *thread, uint64_t number, uint64_t *ret) {
    return read_last_first_argument(thread->tid, ret) &&
           (was_asleep_in(thread, number, *ret) ||
            (!may_be_back_from_handler(thread) && suits_call(thread->tid, number, *ret)));
}

/* The first argument has been read while the kernel still had it. */
struct lp_system_call lp_call_interrupted(const struct lp_held_thread *thread) {
    const lp_thread_state *state = &thread->state;
    struct lp_system_call call = lp_state_system_call(state);
    if (state->has_left_call) {
        call.number = (long)state->general.regs[8];
        call.arguments[0] = state->first_argument;
    } else {
        call.result = -EINTR;
    }
    return call;
}

/* After a call that has succeeded. */
static void note_left_call(struct lp_held_thread *thread) {
    lp_thread_state *state = &thread->state;
    state->has_left_call =
        !state->is_at_call && (long)state->general.regs[0] >= 0 &&
        lp_is_system_call_at(thread->tid, state->general.pc - LP_INSTRUCTION_SIZE) &&
        read_last_first_argument(thread->tid, &state->first_argument) &&
        (was_asleep_in(thread, state->general.regs[8], state->first_argument) || !may_be_back_from_handler(thread));
}

/* Lets it go as far as the start of its call. False if it has stopped for something else, with this status. */
static bool enter_call(struct lp_held_thread *thread, uint64_t deadline, int *ret) {
    ptrace(PTRACE_SYSCALL, thread->tid, 0, 0);
    return lp_thread_await(thread, deadline, ret) && WSTOPSIG(*ret) == LP_SYSTEM_CALL_STOP;
}

/* These go on by restart_syscall(), with the time that is left. */
static bool has_time_left(struct lp_system_call call) {
    return call.number == SYS_nanosleep ||
           (call.number == SYS_clock_nanosleep && !(call.arguments[1] & TIMER_ABSTIME)) ||
           (call.number == SYS_futex && call.arguments[3] && (call.arguments[1] & 0x7f) == FUTEX_WAIT);
}

/* The kernel puts that call's number in place as the thread goes on, where it then stays. A thread that was only about
 * to sleep does so in the first round. */
static void reveal_restart(struct lp_held_thread *thread, uint64_t deadline) {
    for (int round = 0, status; round < 2 && has_time_left(lp_state_system_call(&thread->state)); round++) {
        bool has_entered = enter_call(thread, deadline, &status), is_group_stop = false;
        if (!has_entered && thread->status == LP_THREAD_HELD && !(status >> 16)) { /* a signal of the program's */
            ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
            ptrace(PTRACE_CONT, thread->tid, 0, WSTOPSIG(status));
            thread->status = LP_THREAD_RUNS;
        } else if (thread->status == LP_THREAD_RUNS) {
            ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        }
        if (!lp_thread_stop(thread, deadline, &is_group_stop) || !lp_state_get(thread->tid, &thread->state))
            return;
    }
}

void lp_call_keep(struct lp_held_thread *thread, bool is_group_stop, uint64_t deadline) {
    struct user_regs_struct *general = &thread->state.general;
    uint64_t number = general->regs[8], argument;
    thread->state.first_call = (uint64_t)LP_MAX(thread->before.call.number, 0);
    reveal_restart(thread, deadline);
    note_left_call(thread);
    if (is_group_stop || thread->status != LP_THREAD_HELD || general->regs[0] != (uint64_t)-EINTR ||
        !lp_call_fails_after_stop((long)number) ||
        !lp_is_system_call_at(thread->tid, general->pc - LP_INSTRUCTION_SIZE) ||
        !recall_first_argument(thread, number, &argument))
        return;
    general->regs[0] = argument;
    general->pc -= LP_INSTRUCTION_SIZE;
    thread->state.is_at_call = thread->has_failed_by_stop = true;
    lp_state_set(thread->tid, &thread->state);
}

/* A sample is better taken ahead of the call. */
static bool has_pending_signal(uint32_t tid) {
    siginfo_t own[2];
    long count = ptrace(PTRACE_PEEKSIGINFO, tid, &(struct __ptrace_peeksiginfo_args){0, 0, LP_COUNT(own)}, own);
    bool is_sample =
        count == 1 && (own->si_code == SI_TIMER || own->si_code == POLL_IN) && lp_may_be_sample_signal(own->si_signo);
    return (count > 0 && !is_sample) ||
           ptrace(PTRACE_PEEKSIGINFO, tid, &(struct __ptrace_peeksiginfo_args){0, PTRACE_PEEKSIGINFO_SHARED, 1}, own) >
               0;
}

/* A signal that has come meanwhile would be handled ahead of the call, and not end it. So it is kept back until the
 * thread is in the call again. */
void lp_call_resume(struct lp_held_thread *thread, uint64_t deadline) {
    uint64_t mask, all = UINT64_MAX;
    int status;
    if (!thread->state.is_at_call || !has_pending_signal(thread->tid) ||
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask) != 0 ||
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, &all) != 0)
        return;
    if (!enter_call(thread, deadline, &status) && thread->status == LP_THREAD_HELD && !(status >> 16))
        syscall(SYS_tkill, thread->tid, WSTOPSIG(status)); /* SIGSTOP, which letting go would swallow */
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}
