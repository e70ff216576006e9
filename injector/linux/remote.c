#include "injector/linux/remote.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/signals.h"
#include "base/units.h"

enum {
    CODE_SIZE = 64 * 1024,
    SCRATCH_SIZE = CODE_SIZE + LP_REMOTE_DATA_SIZE + 512 * 1024,
    BRIEF_PATIENCE = 10 * LP_MILLISECOND
};

static const uint64_t PATIENCE = (uint64_t)20 * LP_SECOND;

struct saved_thread {
    struct lp_extended_state extended;
    struct lp_return_frame frame;
    uint64_t mask;
};

/* The kernel would abort a restartable sequence that the thread is in, but forgets it once the thread is elsewhere. */
static void abort_sequence(const struct lp_target *target, struct lp_held_thread *thread) {
    enum {
        GET_RSEQ_CONFIGURATION = 0x420f
    };
    uint64_t area[3] = {0}, pointer = 0;
    struct rseq_cs sequence;
    if (ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, thread->tid, sizeof area, area) > 0 && area[0] &&
        lp_target_read(target, area[0] + offsetof(struct rseq, rseq_cs), &pointer, sizeof pointer) && pointer &&
        lp_target_read(target, pointer, &sequence, sizeof sequence) &&
        lp_state_pc(&thread->state) - sequence.start_ip < sequence.post_commit_offset)
        lp_state_set_next_pc(&thread->state, sequence.abort_ip);
}

static bool save(const struct lp_remote *remote, struct lp_held_thread *thread, uint64_t top,
                 struct saved_thread *ret) {
    if (thread->status != LP_THREAD_HELD || !lp_extended_state_get(thread->tid, &ret->extended) ||
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof ret->mask, &ret->mask) != 0)
        return false;
    abort_sequence(remote->target, thread);
    lp_return_frame_make(&ret->frame, top, remote->handler_return_code, &thread->state, &ret->extended, ret->mask);
    return true;
}

static bool start(const struct lp_remote *remote, const struct lp_held_thread *thread,
                  const struct lp_return_frame *frame, const lp_thread_state *aimed) {
    uint64_t all = UINT64_MAX;
    return lp_target_write(remote->target, frame->start, frame->bytes, frame->size) &&
           lp_state_set(thread->tid, aimed) && ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, &all) == 0;
}

/* The registers go last: until then the frame would restore the rest. */
static void restore(const struct lp_held_thread *thread, const struct saved_thread *saved) {
    lp_extended_state_set(thread->tid, &saved->extended);
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof saved->mask, &saved->mask);
    lp_state_set(thread->tid, &thread->state);
}

/* Returns the signal of the next stop that matters, or 0. SIGSTOP cannot be blocked, and holds the process once it is
 * let go. */
static int run(struct lp_hold *hold, struct lp_held_thread *thread, enum __ptrace_request how, uint64_t deadline) {
    for (int status, signal = 0;; signal = status >> 16 ? 0 : SIGSTOP) {
        if (thread->status == LP_THREAD_HELD)
            ptrace(how, thread->tid, 0, signal);
        if (!lp_thread_await(thread, deadline, &status))
            return 0;
        if (!(status >> 16) && WSTOPSIG(status) != SIGSTOP)
            return WSTOPSIG(status);
        hold->is_stopped |= status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    }
}

static long make_system_call(struct lp_remote *remote) {
    struct lp_held_thread *thread = remote->thread;
    uint64_t deadline = lp_os_now() + PATIENCE;
    lp_thread_state after;
    for (int stop = 0; stop < 2; stop++)
        if (run(remote->hold, thread, PTRACE_SYSCALL, deadline) != LP_SYSTEM_CALL_STOP)
            return -EFAULT;
    return lp_state_get(thread->tid, &after) && lp_thread_stop(thread, deadline, &remote->hold->is_stopped)
               ? lp_state_system_call(&after).result
               : -ESRCH;
}

/* The frame goes on the thread's own stack. That may be a coroutine's, with other data close below. */
long lp_remote_system_call(struct lp_remote *remote, struct lp_system_call call) {
    struct lp_held_thread *thread = remote->thread;
    struct saved_thread saved;
    uint8_t covered[sizeof saved.frame.bytes];
    if (!save(remote, thread, lp_state_sp(&thread->state), &saved) ||
        !lp_target_read(remote->target, saved.frame.start, covered, saved.frame.size))
        return -EFAULT;
    lp_thread_state aimed = thread->state;
    lp_state_aim_at_system_call(&aimed, remote->system_call_code, &saved.frame, &call);
    long result = start(remote, thread, &saved.frame, &aimed) ? make_system_call(remote) : -EFAULT;
    remote->has_lost_thread |= thread->status != LP_THREAD_HELD;
    if (thread->status == LP_THREAD_HELD) {
        restore(thread, &saved);
        lp_target_write(remote->target, saved.frame.start, covered, saved.frame.size);
    }
    return result;
}

/* Returns the signal by which the call ended, or 0. */
static int await_return(struct lp_remote *remote, struct lp_held_thread *thread, bool may_need_others) {
    int signal = run(remote->hold, thread, PTRACE_CONT, lp_os_now() + (may_need_others ? BRIEF_PATIENCE : PATIENCE));
    if (!may_need_others || thread->status != LP_THREAD_RUNS)
        return signal;
    lp_hold_release_others(remote->hold, thread);
    remote->has_released = true;
    remote->thread = thread;
    return run(remote->hold, thread, PTRACE_CONT, lp_os_now() + (remote->hold->is_stopped ? LP_SECOND : PATIENCE));
}

/* The agent may have changed it. */
static uint64_t word_of_context(const struct lp_return_frame *frame, size_t offset) {
    uint64_t word;
    memcpy(&word, frame->bytes + (frame->context - frame->start) + offset, sizeof word);
    return word;
}

static struct lp_error *finish_call(struct lp_remote *remote, struct lp_held_thread *thread, struct saved_thread *saved,
                                    int signal, uint64_t *ret) {
    lp_thread_state after;
    if (!signal || !lp_state_get(thread->tid, &after)) {
        remote->has_lost_thread = true;
        return lp_errorf(thread->status == LP_THREAD_RUNS
                             ? "its thread %u is waiting in a call that limpet gave it, and will go on when that ends"
                             : "its thread %u has ended",
                         thread->tid);
    }
    *ret = lp_state_function_result(&after);
    if (signal == SIGCHLD &&
        lp_target_read(remote->target, saved->frame.start, saved->frame.bytes, saved->frame.size)) {
        saved->mask = word_of_context(&saved->frame, offsetof(ucontext_t, uc_sigmask));
        lp_state_set_next_pc(&thread->state, word_of_context(&saved->frame, lp_context_pc_offset));
    }
    restore(thread, saved);
    return signal == SIGCHLD
               ? NULL
               : lp_errorf("a call that limpet gave it was ended by SIG%s", lp_signal_name((unsigned)signal));
}

struct lp_error *lp_remote_call(struct lp_remote *remote, struct lp_held_thread *thread,
                                struct lp_remote_function function, uint64_t *ret) {
    const struct lp_target *target = remote->target;
    struct saved_thread saved;
    if (!save(remote, thread, remote->scratch + SCRATCH_SIZE, &saved))
        return lp_errorf("its thread %u has ended", thread->tid);
    uint64_t errno_address = lp_state_thread_pointer(&thread->state) + remote->errno_offset;
    int error_number;
    bool keeps_errno =
        remote->errno_offset && lp_target_read(target, errno_address, &error_number, sizeof error_number);
    if (function.context_slot)
        lp_target_write(target, function.context_slot, &saved.frame.context, sizeof saved.frame.context);

    lp_thread_state aimed = thread->state;
    lp_state_aim_at_function(&aimed, remote->scratch, &saved.frame, function.address, function.arguments);
    int signal =
        start(remote, thread, &saved.frame, &aimed) ? await_return(remote, thread, function.may_need_others) : 0;
    if (signal && keeps_errno)
        lp_target_write(target, errno_address, &error_number, sizeof error_number);
    return finish_call(remote, thread, &saved, signal, ret);
}

uint64_t lp_remote_data(const struct lp_remote *remote) {
    return remote->scratch + CODE_SIZE;
}

static uint64_t start_of_vdso(const struct lp_target *target) {
    LP_VECTOR_EACH (module, &target->modules)
        if (!module->inode)
            return module->start;
    return 0;
}

/* 0 if it is not there. */
static uint64_t find_code(const struct lp_target *target, struct lp_code wanted) {
    uint64_t start =
        wanted.near ? lp_target_function(target, lp_target_libc(target), wanted.near).start : start_of_vdso(target);
    const struct lp_target_region *text = lp_target_region_at(target, start);
    uint8_t window[16384];
    start = text ? LP_MAX(start - sizeof window / 2, text->start) : 0;
    for (; text && start + wanted.size <= text->end; start += sizeof window - wanted.size) {
        size_t size = LP_MIN(sizeof window, text->end - start);
        const uint8_t *found =
            lp_target_read(target, start, window, size) ? memmem(window, size, wanted.bytes, wanted.size) : NULL;
        if (found)
            return start + (uint64_t)(found - window);
    }
    return 0;
}

static long map_scratch(struct lp_remote *remote, uint64_t address, uint64_t size, unsigned rights) {
    unsigned flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    return lp_remote_system_call(remote, (struct lp_system_call){SYS_mmap, {address, size, rights, flags, UINT64_MAX}});
}

/* No memory is ever writable and executable, which a sandbox may forbid. */
static long make_scratch(struct lp_remote *remote) {
    long result = map_scratch(remote, 0, SCRATCH_SIZE, PROT_READ | PROT_WRITE);
    if (result < 0)
        return result;
    remote->scratch = (uint64_t)result;
    result = map_scratch(remote, remote->scratch, CODE_SIZE, PROT_READ | PROT_EXEC);
    for (const uint8_t *at = lp_remote_call_start; result >= 0 && at < lp_remote_call_end; at += sizeof(long)) {
        long word;
        memcpy(&word, at, sizeof word);
        if (ptrace(PTRACE_POKETEXT, remote->thread->tid, remote->scratch + (uint64_t)(at - lp_remote_call_start),
                   word) != 0)
            result = -errno;
    }
    return result;
}

struct lp_error *lp_remote_begin(struct lp_remote *remote, const struct lp_target *target, struct lp_hold *hold,
                                 struct lp_held_thread *thread) {
    *remote = (struct lp_remote){target, hold, thread, find_code(target, lp_system_call_code),
                                 find_code(target, lp_handler_return_code)};
    if (!remote->system_call_code || !remote->handler_return_code)
        return lp_errorf("its C library is built in a way that limpet does not know; use limpet run");
    long result = make_scratch(remote);
    if (result < 0)
        return lp_errorf("it cannot map the memory that limpet needs: %s", strerror((int)-result));
    uint64_t location = lp_target_function(target, lp_target_libc(target), "__errno_location").start;
    struct lp_error *error = lp_remote_call(remote, thread, (struct lp_remote_function){location}, &location);
    remote->errno_offset = error ? 0 : location - lp_state_thread_pointer(&thread->state);
    return error;
}

void lp_remote_end(struct lp_remote *remote) {
    if (remote->scratch && !remote->has_lost_thread)
        lp_remote_system_call(remote, (struct lp_system_call){SYS_munmap, {remote->scratch, SCRATCH_SIZE}});
    remote->scratch = 0;
}
