/* It borrows the signal by which libc changes ids in all threads: no thread can block that through libc. */
#include "agent/linux/leaks/parking.h"

#include <dirent.h>
#include <fcntl.h>

#include "agent/linux/actions.h"
#include "agent/linux/calls.h"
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

/* Returns how many were new, or -1. */
static long list_threads(void) {
    _Alignas(struct dirent64) char entries[1024];
    long fd = LP_CALL(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC), own = LP_CALL(gettid);
    long size = -1, added = 0;
    bool has_met_self = false;
    while (fd >= 0 && (size = LP_CALL(getdents64, fd, entries, sizeof entries)) > 0) {
        for (const char *at = entries; at < entries + size; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *name = ((const struct dirent64 *)at)->d_name;
            uint32_t tid = (uint32_t)lp_read_number(&name, 10);
            has_met_self |= tid == own;
            if (tid && tid != own && !find(tid) && lot->count < lot->capacity) {
                lot->threads[lot->count].tid = tid;
                lot->count++;
                added++;
            }
        }
    }
    if (fd >= 0)
        LP_CALL(close, fd);
    /* A /proc of another pid namespace has other numbers. */
    return size == 0 && has_met_self && lot->count < lot->capacity ? added : -1;
}

/* A thread that has ended but is still listed, or that sleeps with the signal blocked, will never come. qemu-user has
 * such a thread of its own, and moves the signal to one of the higher numbers. */
static bool is_beyond_reach(struct lp_parked_thread *thread) {
    char status[2048];
    lp_read_thread_file(thread->tid, "status", status, sizeof status);
    const char *mask = strstr(status, "SigBlk:\t");
    if (!mask || strstr(status, "State:\tZ"))
        return true;
    mask += strlen("SigBlk:\t");
    uint64_t signals = lp_agent.is_emulated ? UINT64_MAX << LP_PARKING_SIGNAL : LP_SIGNAL_BIT(LP_PARKING_SIGNAL);
    return strstr(status, "State:\tS") && (lp_read_number(&mask, 16) & signals) == signals && !thread->is_parked;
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
