/* It borrows the signal by which libc changes ids in all threads: no thread can block that through libc. */
#include "agent/linux/leaks/parking.h"

#include "agent/linux/actions.h"
#include "agent/linux/calls.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"
#include "agent/linux/text_files.h"
#include "agent/thread.h"

enum {
    PATIENCE_SECONDS = 10,
    LINGERING_SECONDS = 2
};

static struct lp_kernel_action libc_action;
static struct lp_parking *lot;
static _Atomic uint32_t is_released, arrivals;

static struct lp_parked_thread *find(uint32_t tid) {
    for (size_t i = 0, count = lot->count; i < count; i++)
        if (lot->threads[i].tid == tid)
            return &lot->threads[i];
    return NULL;
}

void lp_await_release(void) {
    while (!is_released)
        lp_os_wait(&is_released, false);
}

static void park(struct lp_parked_thread *thread, const ucontext_t *context) {
    thread->sp = lp_context_stack_pointer(context) - LP_RED_ZONE;
    thread->home = lp_plain_home();
    thread->signal_stack_top = (uintptr_t)lp_signal_stack;
    thread->context = context;
    thread->registers = lp_context_registers(context);
    thread->vectors = lp_context_vectors(context);
    thread->is_parked = true;
    arrivals++;
    lp_os_wake(&arrivals);
    lp_await_release();
    /* It would have slept on until the process had gone, and must not see that its call has ended. */
    if (lp_context_was_interrupted(context))
        LP_CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, (&(struct timespec){LINGERING_SECONDS}));
}

/* A thread that waits for the allocator's lock has changed no block yet. It may wait for ever, since libc also takes
 * that lock outside malloc, where the holder can be parked: in fork(), for one, and as a thread ends. */
static bool is_busy(const ucontext_t *context) {
    return lp_self.activity == LP_ACTIVITY_AGENT ||
           (lp_self.activity == LP_ACTIVITY_ALLOCATOR && !lp_context_will_repeat(context, SYS_futex));
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_QUEUE) {
        libc_action.handler_with_info(number, info, context);
        return;
    }
    struct lp_parked_thread *thread = info->si_value.sival_ptr;
    if (!is_busy(context) && !is_released && !thread->is_parked)
        park(thread, context);
}

/* libc sets its handler when the first thread is made. */
static bool borrow_signal(void) {
    static bool is_borrowed;
    if (is_borrowed)
        return true;
    LP_CALL(rt_sigaction, LP_PARKING_SIGNAL, NULL, &libc_action, sizeof libc_action.mask);
    struct lp_kernel_action action = {
        {.handler_with_info = on_signal}, libc_action.flags | SA_ONSTACK, libc_action.restorer, UINT64_MAX};
    return is_borrowed = libc_action.flags & SA_SIGINFO &&
                         LP_CALL(rt_sigaction, LP_PARKING_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

struct listing {
    uint32_t own_tid;
    long added;
    bool has_met_self;
};

static void list_thread(const char *name, void *context) {
    struct listing *listing = context;
    uint32_t tid = (uint32_t)lp_read_number(&name, 10);
    listing->has_met_self |= tid == listing->own_tid;
    if (tid && tid != listing->own_tid && !find(tid) && lot->count < lot->capacity) {
        lot->threads[lot->count].tid = tid;
        lot->count++;
        listing->added++;
    }
}

/* Returns how many were new, or -1. */
static long list_threads(void) {
    struct listing listing = {.own_tid = (uint32_t)LP_CALL(gettid)};
    bool is_listed = lp_each_proc_line("task", list_thread, &listing);
    /* A /proc of another pid namespace has other numbers. */
    return is_listed && listing.has_met_self && lot->count < lot->capacity ? listing.added : -1;
}

struct status {
    char state;
    uint64_t blocked;
};

static void read_status(const char *line, void *context) {
    struct status *status = context;
    const char *state = lp_after_label(line, "State:"), *mask = lp_after_label(line, "SigBlk:");
    if (state)
        status->state = *state;
    if (mask)
        status->blocked = lp_read_number(&mask, 16);
}

/* A thread that has ended but is still listed, or that sleeps with the signal blocked, will never come. qemu-user has
 * such a thread of its own, and moves the signal to one of the higher numbers. */
static bool is_beyond_reach(struct lp_parked_thread *thread) {
    struct status status = {0};
    lp_each_thread_line(thread->tid, "status", read_status, &status);
    thread->has_ended = status.state == 'Z';
    uint64_t signals = lp_agent.is_emulated ? UINT64_MAX << LP_PARKING_SIGNAL : LP_SIGNAL_BIT(LP_PARKING_SIGNAL);
    return !status.state || thread->has_ended ||
           (status.state == 'S' && (status.blocked & signals) == signals && !thread->is_parked);
}

/* Returns whether it is still awaited. */
static bool call(struct lp_parked_thread *thread, bool is_late) {
    siginfo_t info = {.si_signo = LP_PARKING_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = thread;
    if (thread->is_parked || thread->is_excused)
        return false;
    long pid = LP_CALL(getpid);
    long result = borrow_signal() ? LP_CALL(rt_tgsigqueueinfo, pid, thread->tid, LP_PARKING_SIGNAL, &info) : -EPERM;
    thread->is_excused = result == -ESRCH || (is_late && is_beyond_reach(thread));
    return !thread->is_excused;
}

/* Gives up waiting once none has come for a moment, since those that were busy have to be called again. */
static void await_arrivals(uint32_t wanted) {
    for (uint32_t seen; (int32_t)((seen = arrivals) - wanted) < 0;)
        if (LP_CALL(futex, &arrivals, FUTEX_WAIT, seen, (&(struct timespec){.tv_nsec = 2000000})) == -ETIMEDOUT)
            return;
}

enum lp_scan_result lp_park_others(struct lp_parking *parking) {
    lot = parking;
    is_released = false;
    uint64_t start = lp_os_now();
    for (unsigned round = 0; (lp_os_now() - start) / 1000000000 < PATIENCE_SECONDS; round++) {
        long added = list_threads();
        uint32_t before = arrivals, awaited = 0;
        if (added < 0)
            return LP_SCAN_NO_PROC;
        for (size_t i = 0; i < lot->count; i++)
            awaited += call(&lot->threads[i], round > 1);
        /* One may have started another between the listing and its own arrival. */
        if (awaited == 0 && added == 0 && (lot->count == 1 || list_threads() == 0))
            return LP_SCAN_DONE;
        await_arrivals(before + awaited);
    }
    return LP_SCAN_RESTLESS_THREAD;
}

void lp_release_others(void) {
    is_released = true;
    LP_CALL(futex, &is_released, FUTEX_WAKE, INT32_MAX);
}
