#include "injector/linux/hold.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/linux/proc.h"
#include "base/macros.h"
#include "base/map.h"
#include "base/os.h"
#include "base/units.h"
#include "injector/linux/reaper.h"

enum {
    PATIENCE = 25 * LP_MILLISECOND, /* while other threads are held */
    PATIENCE_PER_THREAD = LP_MILLISECOND,
    LONG_PATIENCE = 2 * LP_SECOND
};

static sigset_t only_child_signal(void) {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    return child;
}

void lp_run_as_tracer(void *(*job)(void *context), void *context) {
    sigset_t child = only_child_signal();
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, a stop would not raise it */
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, job, context) == 0)
        pthread_join(thread, NULL);
    else
        job(context);
}

/* The end of a first thread is not reported while the others live. */
static bool is_zombie(uint32_t tid) {
    struct lp_proc_state state;
    return !lp_proc_read_state(tid, &state) || state.letter == 'Z' || state.letter == 'X';
}

bool lp_thread_await(struct lp_held_thread *thread, uint64_t deadline, int *ret) {
    sigset_t child = only_child_signal();
    for (bool is_quiet = false;;) {
        pid_t reported = waitpid((pid_t)thread->tid, ret, __WALL | WNOHANG);
        bool has_stopped = reported > 0 && WIFSTOPPED(*ret);
        if (reported != 0 || (is_quiet && is_zombie(thread->tid))) {
            thread->status = has_stopped ? LP_THREAD_HELD : LP_THREAD_FREE;
            return has_stopped;
        }
        thread->status = LP_THREAD_RUNS;
        if (lp_os_now() > deadline)
            return false;
        is_quiet = sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = LP_MILLISECOND}) < 0;
    }
}

bool lp_thread_stop(struct lp_held_thread *thread, uint64_t deadline, bool *is_group_stop) {
    if (thread->status == LP_THREAD_HELD) {
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
    }
    for (int status; lp_thread_await(thread, deadline, &status);) {
        if (status >> 16 == PTRACE_EVENT_STOP) {
            *is_group_stop |= WSTOPSIG(status) != SIGTRAP;
            return true;
        }
        /* A signal came first, and is the program's. Any stop uses up the interruption. */
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        ptrace(PTRACE_CONT, thread->tid, 0,
               status >> 16 || WSTOPSIG(status) == LP_SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status));
    }
    return false;
}

bool lp_call_fails_after_stop(long number) {
    static const long calls[] = {
        LP_OLD_EPOLL_CALL, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop,    SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
        SYS_connect,       SYS_read,         SYS_readv,          SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,      SYS_write,        SYS_writev,         SYS_sendto,          SYS_sendmsg,
        SYS_sendmmsg,      SYS_sendfile,     SYS_splice,         SYS_preadv2,         SYS_pwritev2,
    };
    for (size_t i = 0; i < LP_COUNT(calls); i++)
        if (number == calls[i])
            return true;
    return false;
}

static void take_stop(struct lp_hold *hold, struct lp_held_thread *thread, uint64_t deadline) {
    bool is_group_stop = false;
    if (!lp_thread_stop(thread, deadline, &is_group_stop) || !lp_state_get(thread->tid, &thread->state))
        return;
    hold->is_stopped |= is_group_stop;
    thread->is_in_group_stop = is_group_stop;
    lp_call_keep(thread, is_group_stop, deadline);
}

/* What the interruption would destroy. A thread that runs has no call to show. */
static void note_sleep(struct lp_held_thread *thread) {
    char text[256], *at;
    lp_proc_read_of(thread->tid, "syscall", text, sizeof text);
    struct lp_system_call *call = &thread->before.call;
    call->number = strtol(text, &at, 10);
    if (at == text || call->number < 0) {
        call->number = -1;
        return;
    }
    for (size_t i = 0; i < LP_COUNT(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    strtoull(at, &at, 16); /* the stack pointer */
    thread->before.pc = strtoull(at, NULL, 16);
    if (call->number == SYS_recvmsg) {
        struct iovec ours = {&thread->before.control_size, sizeof thread->before.control_size};
        struct iovec theirs = {(void *)(call->arguments[1] + offsetof(struct msghdr, msg_controllen)), ours.iov_len};
        process_vm_readv((pid_t)thread->tid, &ours, 1, &theirs, 1, 0);
    }
    if (lp_call_fails_after_stop(call->number) || call->number == SYS_io_pgetevents)
        thread->before.sleep = lp_sleep_start_of(thread->tid);
}

static int seize(struct lp_hold *hold, uint32_t tid) {
    struct lp_proc_state state;
    if (tid != hold->pid && lp_proc_read_state(tid, &state) && state.is_kernels)
        return 0;
    if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) != 0) {
        int error = errno;
        return error == ESRCH || is_zombie(tid) ? 0 : error;
    }
    struct lp_held_thread thread = {tid};
    note_sleep(&thread);
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    LP_VECTOR_PUSH(&hold->threads, thread);
    return 0;
}

/* Sets `*ret` if there were any. */
static int hold_new_threads(struct lp_hold *hold, struct lp_map *seen, struct lp_reaper *reaper, bool *ret) {
    lp_proc_ids tids = lp_proc_list(hold->pid);
    if (tids.count > 1)
        lp_reaper_start(reaper, hold->pid);
    int error = 0;
    LP_VECTOR_EACH (tid, &tids) {
        if (!error && !lp_map_get(seen, *tid)) {
            lp_map_put(seen, *tid, *ret = true);
            error = seize(hold, *tid);
        }
    }
    uint64_t deadline = lp_os_now() + PATIENCE + tids.count * PATIENCE_PER_THREAD;
    LP_VECTOR_DEINIT(&tids);
    LP_VECTOR_EACH (thread, &hold->threads) {
        if (thread->status == LP_THREAD_RUNS)
            take_stop(hold, thread, deadline);
        error = !error && thread->status == LP_THREAD_RUNS ? ETIMEDOUT : error;
    }
    return error;
}

/* A thread that calls exec takes over the id of the first, and ends all others. Returns whether one may have. If it
 * is traced, it is interrupted under its new id. */
static bool has_met_exec(struct lp_hold *hold) {
    struct lp_held_thread *first = NULL;
    LP_VECTOR_EACH (thread, &hold->threads)
        first = thread->tid == hold->pid ? thread : first;
    lp_thread_state state;
    bool is_as_it_was = first && first->status == LP_THREAD_HELD && lp_state_get(hold->pid, &state) &&
                        lp_state_pc(&state) == lp_state_pc(&first->state);
    if (is_as_it_was || is_zombie(hold->pid))
        return false;
    bool is_traced = ptrace(PTRACE_INTERRUPT, hold->pid, 0, 0) == 0;
    if (first && first->status == LP_THREAD_RUNS && is_traced)
        return true;
    struct lp_held_thread heir = {hold->pid, is_traced ? LP_THREAD_RUNS : LP_THREAD_FREE, .before.call.number = -1};
    if (first)
        *first = heir;
    else
        LP_VECTOR_PUSH(&hold->threads, heir);
    return true;
}

int lp_hold_begin(struct lp_hold *hold, uint32_t pid) {
    *hold = (struct lp_hold){pid};
    struct lp_map seen = {0};
    struct lp_reaper reaper = {0};
    int error = 0;
    for (bool has_met_new = true; has_met_new && !error;) {
        has_met_new = false;
        error = hold_new_threads(hold, &seen, &reaper, &has_met_new);
    }
    lp_reaper_stop(&reaper);
    if ((!error || error == ETIMEDOUT) && has_met_exec(hold))
        error = ETIMEDOUT;
    lp_map_deinit(&seen);
    size_t kept = 0;
    LP_VECTOR_EACH (thread, &hold->threads)
        if (thread->status != LP_THREAD_FREE)
            hold->threads.items[kept++] = *thread;
    hold->threads.count = kept;
    return error || kept > 0 ? error : ESRCH;
}

static void shorten_epoll_wait(struct lp_held_thread *thread) {
    uint64_t now = lp_os_now(), left = thread->epoll_deadline > now ? thread->epoll_deadline - now : 0;
    /* With no time at all, the call would not notice a signal. */
    lp_state_set_fourth_argument(&thread->state, LP_MAX((left + LP_MILLISECOND - 1) / LP_MILLISECOND, 1));
    lp_state_set(thread->tid, &thread->state);
}

static void release(struct lp_held_thread *thread, bool is_stopped) {
    if (thread->status == LP_THREAD_HELD && thread->epoll_deadline)
        shorten_epoll_wait(thread);
    if (thread->status == LP_THREAD_HELD && !is_stopped)
        lp_call_resume(thread, lp_os_now() + LONG_PATIENCE);
    /* One that has been killed meanwhile must be waited for, or its parent would not hear of it. */
    if (thread->status == LP_THREAD_HELD && ptrace(PTRACE_DETACH, thread->tid, 0, 0) != 0)
        lp_thread_await(thread, lp_os_now() + PATIENCE, &(int){0});
    else if (thread->status == LP_THREAD_HELD)
        thread->status = LP_THREAD_FREE;
}

void lp_hold_release_others(struct lp_hold *hold, const struct lp_held_thread *kept) {
    LP_VECTOR_EACH (thread, &hold->threads)
        if (thread != kept)
            release(thread, hold->is_stopped);
}

bool lp_hold_end(struct lp_hold *hold, void (*on_late_stop)(void *context), void *context) {
    lp_hold_release_others(hold, NULL);
    bool are_all_free = true;
    uint64_t deadline = lp_os_now() + LONG_PATIENCE;
    LP_VECTOR_EACH (thread, &hold->threads) {
        if (thread->status == LP_THREAD_RUNS)
            take_stop(hold, thread, deadline);
        if (thread->status == LP_THREAD_HELD)
            on_late_stop(context);
        release(thread, hold->is_stopped);
        are_all_free &= thread->status == LP_THREAD_FREE;
    }
    LP_VECTOR_DEINIT(&hold->threads);
    return are_all_free;
}
