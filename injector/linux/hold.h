/* Holds all the threads of a process by ptrace. A call that one was asleep in goes on afterwards.
 * Ownership: a hold owns its threads. Context: the thread that lp_run_as_tracer() has started. */
#pragma once

#include <signal.h>

#include "base/vector.h"
#include "injector/linux/sleep_times.h"
#include "injector/linux/thread_state.h"

enum {
    LP_SYSTEM_CALL_STOP = SIGTRAP | 0x80
};

struct lp_held_thread {
    uint32_t tid;
    enum {
        LP_THREAD_RUNS, /* it is traced, but has yet to stop */
        LP_THREAD_HELD,
        LP_THREAD_FREE /* or gone */
    } status;
    lp_thread_state state;
    struct {
        struct lp_system_call call; /* in which it slept */
        uint64_t pc;
        struct lp_sleep_start sleep; /* only of a call that fails after a stop */
        uint64_t control_size;       /* of recvmsg(), which writes over that */
    } before;                        /* just before it was interrupted */
    bool is_in_group_stop;
    bool has_failed_by_stop; /* its call has, and is now set to be repeated */
    uint64_t epoll_deadline; /* of the epoll_wait() that it repeats, as a time of lp_os_now(); or 0 */
};

struct lp_hold {
    uint32_t pid;
    bool is_stopped; /* as by SIGSTOP: none of the program's code must run */
    LP_VECTOR(struct lp_held_thread) threads;
};

/* The kernel lets go of a thread that has never stopped only when its tracer ends. So each job has a thread. */
void lp_run_as_tracer(void *(*job)(void *context), void *context);

/* Returns 0, or an errno value: ETIMEDOUT if some thread is slow to stop. It needs lp_hold_end() either way. */
int lp_hold_begin(struct lp_hold *hold, uint32_t pid);

/* False if a thread has still not stopped after a long wait. The process can then not be held again by this job.
 * `on_late_stop` is called whenever one stops only now, which is then the only one that is held. */
bool lp_hold_end(struct lp_hold *hold, void (*on_late_stop)(void *context), void *context);

void lp_hold_release_others(struct lp_hold *hold, const struct lp_held_thread *kept);

/* Waits until the thread reports, or until a time of lp_os_now(). Returns whether it has stopped, with this status. */
bool lp_thread_await(struct lp_held_thread *thread, uint64_t deadline, int *ret);

/* Stops one that runs, or that is stopped in a system call, where it can take new registers. */
bool lp_thread_stop(struct lp_held_thread *thread, uint64_t deadline, bool *is_group_stop);

/* Whether this call fails with EINTR after any stop, although it has done nothing. */
bool lp_call_fails_after_stop(long number);

/* Each processor has its own of the rest, which see to it that a call in which a thread sleeps goes on as if the thread
 * had not been held. They come once it has stopped, and just before it is let go. */
void lp_call_keep(struct lp_held_thread *thread, bool is_group_stop, uint64_t deadline);
void lp_call_resume(struct lp_held_thread *thread, uint64_t deadline);

/* The call that the stop came in or just after, with the result -EINTR if it is to be repeated.
 * pre: lp_call_keep() has run, and the thread has not been sent elsewhere. */
struct lp_system_call lp_call_interrupted(const struct lp_held_thread *thread);
