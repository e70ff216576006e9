#include "injector/linux/remote.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/signals.h"
#include "base/units.h"
#include "injector/linux/injected_image.h"

enum {
    SCRATCH_SIZE = LP_REMOTE_DATA_SIZE + 512 * 1024,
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

/* What a frame covers of a thread's own stack. That may be a coroutine's, with other data close below. */
struct covered_stack {
    uint64_t start;
    size_t size;
    uint8_t bytes[sizeof(struct lp_return_frame) + 2 * (size_t)LP_INJECTED_STACK_USE];
};

static bool save_stack(const struct lp_remote *remote, const struct lp_return_frame *frame, struct covered_stack *ret) {
    ret->start = frame->start - LP_INJECTED_STACK_USE;
    ret->size = lp_state_sp(&remote->thread->state) - ret->start;
    return ret->size <= sizeof ret->bytes && lp_target_read(remote->target, ret->start, ret->bytes, ret->size);
}

static long step_through_system_call(struct lp_remote *remote) {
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

/* By an instruction of the process's own, for as long as it lacks the injected code. */
static long make_first_system_call(struct lp_remote *remote, uint64_t code, struct lp_system_call call) {
    struct lp_held_thread *thread = remote->thread;
    struct saved_thread saved;
    struct covered_stack covered;
    if (!save(remote, thread, lp_state_sp(&thread->state), &saved) || !save_stack(remote, &saved.frame, &covered))
        return -EFAULT;
    lp_thread_state aimed = thread->state;
    lp_state_aim(&aimed, code, &saved.frame, &call);
    long result = start(remote, thread, &saved.frame, &aimed) ? step_through_system_call(remote) : -EFAULT;
    remote->has_lost_thread |= thread->status != LP_THREAD_HELD;
    if (thread->status == LP_THREAD_HELD) {
        restore(thread, &saved);
        lp_target_write(remote->target, covered.start, covered.bytes, covered.size);
    }
    return result;
}

struct lp_frame_slots lp_slots_of_frame(const struct lp_return_frame *frame) {
    return (struct lp_frame_slots){(long *)(frame->context + lp_context_result_offset),
                                   (uint64_t *)(frame->context + lp_context_pc_offset),
                                   (uint64_t *)(frame->context + offsetof(ucontext_t, uc_sigmask))};
}

static uint64_t signal_set(const char *status, const char *label) {
    const char *at = strstr(status, label);
    return at ? strtoull(at + strlen(label), NULL, 16) : 0;
}

/* Should limpet die, the signal is delivered. So it had best have no handler, and take none along that is pending. */
static int choose_notice(uint32_t tid) {
    char status[4096];
    lp_proc_read_of(tid, "status", status, sizeof status);
    uint64_t in_use =
        signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:") | signal_set(status, "\nSigCgt:");
    return in_use >> (SIGCHLD - 1) & 1 && !(in_use >> (SIGWINCH - 1) & 1) ? SIGWINCH : SIGCHLD;
}

static bool is_pending_for_thread(uint32_t tid, int signal) {
    siginfo_t queued[16];
    struct __ptrace_peeksiginfo_args range = {.nr = LP_COUNT(queued)};
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, queued)) > 0; range.off += (uint64_t)count)
        for (long i = 0; i < count; i++)
            if (queued[i].si_signo == signal)
                return true;
    return false;
}

/* The signal at which the thread has stopped may be the program's, since the kernel drops limpet's if one is pending.
 * It queues a signal again that is passed on while it is blocked. */
static void keep_signal_of_program(struct lp_remote *remote, struct lp_held_thread *thread, bool was_pending) {
    siginfo_t info;
    uint64_t all = UINT64_MAX;
    if (ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) != 0 ||
        (!was_pending && info.si_code == SI_TKILL && (uint32_t)info.si_pid == remote->inner_pid))
        return;
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, &all);
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    ptrace(PTRACE_CONT, thread->tid, 0, remote->notice);
    thread->status = LP_THREAD_RUNS;
    lp_thread_stop(thread, lp_os_now() + PATIENCE, &remote->hold->is_stopped);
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

/* The request goes to `address`, above the frame that has been saved. */
static struct lp_error *make_call(struct lp_remote *remote, struct lp_held_thread *thread, struct saved_thread *saved,
                                  uint64_t address, struct lp_call_request *request, bool may_need_others) {
    bool was_pending = is_pending_for_thread(thread->tid, remote->notice);
    request->signal = remote->notice;
    request->resumes_sleep = lp_state_resumes_sleep(&thread->state);
    request->frame = lp_slots_of_frame(&saved->frame);
    lp_thread_state aimed = thread->state;
    lp_state_aim(&aimed, remote->call_code, &saved->frame, &(struct lp_system_call){.arguments = {address}});
    bool has_started = lp_target_write(remote->target, address, request, sizeof *request) &&
                       start(remote, thread, &saved->frame, &aimed);
    int signal = has_started ? await_return(remote, thread, may_need_others) : 0;
    if (signal == remote->notice)
        keep_signal_of_program(remote, thread, was_pending);
    if (!signal || thread->status != LP_THREAD_HELD) {
        remote->has_lost_thread = true;
        return lp_errorf(thread->status == LP_THREAD_RUNS
                             ? "its thread %u is waiting in a call that limpet gave it, and will go on when that ends"
                             : "its thread %u has ended",
                         thread->tid);
    }
    if (signal != remote->notice) {
        restore(thread, saved);
        return lp_errorf("a call that limpet gave it was ended by SIG%s", lp_signal_name((unsigned)signal));
    }
    lp_target_read(remote->target, address, request, sizeof *request);
    if (lp_target_read(remote->target, saved->frame.start, saved->frame.bytes, saved->frame.size)) {
        saved->mask = word_of_context(&saved->frame, offsetof(ucontext_t, uc_sigmask));
        lp_state_set_next_pc(&thread->state, word_of_context(&saved->frame, lp_context_pc_offset));
    }
    restore(thread, saved);
    return NULL;
}

/* It runs on the thread's own stack, since it may be the one that maps or unmaps the scratch memory. */
long lp_remote_system_call(struct lp_remote *remote, struct lp_system_call call) {
    struct lp_held_thread *thread = remote->thread;
    struct lp_call_request request = {.number = call.number};
    memcpy(request.arguments, call.arguments, sizeof request.arguments);
    uint64_t address = lp_state_room_on_stack(&thread->state, sizeof request);
    struct saved_thread saved;
    struct covered_stack covered;
    if (!save(remote, thread, address, &saved) || !save_stack(remote, &saved.frame, &covered))
        return -EFAULT;
    struct lp_error *error = make_call(remote, thread, &saved, address, &request, false);
    if (thread->status == LP_THREAD_HELD)
        lp_target_write(remote->target, covered.start, covered.bytes, covered.size);
    long result = error ? -EFAULT : request.result;
    lp_error_destroy(error);
    return result;
}

struct lp_error *lp_remote_call(struct lp_remote *remote, struct lp_held_thread *thread,
                                struct lp_remote_function function, uint64_t *ret) {
    const struct lp_target *target = remote->target;
    struct lp_call_request request = {function.address, .arguments = {function.arguments[0], function.arguments[1]}};
    uint64_t address = remote->scratch + SCRATCH_SIZE - sizeof request;
    struct saved_thread saved;
    if (!save(remote, thread, address, &saved))
        return lp_errorf("its thread %u has ended", thread->tid);
    uint64_t errno_address = lp_state_thread_pointer(&thread->state) + remote->errno_offset;
    int error_number;
    bool keeps_errno =
        remote->errno_offset && lp_target_read(target, errno_address, &error_number, sizeof error_number);
    if (function.context_slot)
        lp_target_write(target, function.context_slot, &saved.frame.context, sizeof saved.frame.context);

    struct lp_error *error = make_call(remote, thread, &saved, address, &request, function.may_need_others);
    if (thread->status == LP_THREAD_HELD && keeps_errno)
        lp_target_write(target, errno_address, &error_number, sizeof error_number);
    *ret = (uint64_t)request.result;
    return error;
}

uint64_t lp_remote_data(const struct lp_remote *remote) {
    return remote->scratch;
}

static uint64_t start_of_vdso(const struct lp_target *target) {
    LP_VECTOR_EACH (module, &target->modules)
        if (!module->inode && !module->is_injected)
            return module->start;
    return 0;
}

/* A static program has its C library around the call that the thread is in. */
static uint64_t start_of_search(const struct lp_remote *remote, const char *function) {
    const struct lp_target *target = remote->target;
    if (!function)
        return start_of_vdso(target);
    if (lp_target_libc(target))
        return lp_target_function(target, lp_target_libc(target), function).start;
    const struct lp_target_region *text = lp_target_region_at(target, lp_state_pc(&remote->thread->state));
    return text ? text->start : 0;
}

/* 0 if it is not there. */
static uint64_t find_code(const struct lp_remote *remote, struct lp_code wanted) {
    const struct lp_target *target = remote->target;
    uint64_t start = start_of_search(remote, wanted.near);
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

static struct lp_error *cannot_map(long result) {
    return lp_errorf("it cannot map the memory that limpet needs: %s", strerror((int)-result));
}

/* If limpet dies during this one call, the thread loses what the kernel has kept of its sleep. So one is chosen that
 * has nothing to lose. The flag keeps the mapping from being joined to a neighbour. */
static long map_injected_code(struct lp_remote *remote, uint64_t system_call_code) {
    struct lp_held_thread *given = remote->thread;
    LP_VECTOR_EACH (other, &remote->hold->threads)
        if (lp_state_resumes_sleep(&remote->thread->state) && other->status == LP_THREAD_HELD)
            remote->thread = other;
    struct lp_system_call call = {
        SYS_mmap,
        {0, lp_injected_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX}};
    long result = make_first_system_call(remote, system_call_code, call);
    remote->thread = given;
    if (result >= 0 && !(lp_injected_copy(remote->target, given->tid, (uint64_t)result) &&
                         lp_target_refresh(remote->target) && lp_target_injected(remote->target)))
        return -EFAULT;
    return result;
}

struct lp_error *lp_remote_inject(struct lp_remote *remote, struct lp_target *target, struct lp_hold *hold,
                                  struct lp_held_thread *thread) {
    *remote = (struct lp_remote){target, hold, thread, .inner_pid = lp_proc_inner_id(target->pid)};
    remote->notice = choose_notice(thread->tid);
    remote->handler_return_code = find_code(remote, lp_handler_return_code);
    uint64_t system_call_code = find_code(remote, lp_system_call_code);
    if (!system_call_code || !remote->handler_return_code)
        return lp_errorf("its C library is built in a way that limpet does not know; use limpet run");
    long result = lp_target_injected(target) ? 0 : map_injected_code(remote, system_call_code);
    remote->call_code = lp_target_function(target, lp_target_injected(target), "lp_injected_call").start;
    return result < 0 ? cannot_map(result) : NULL;
}

struct lp_error *lp_remote_begin(struct lp_remote *remote, struct lp_target *target, struct lp_hold *hold,
                                 struct lp_held_thread *thread) {
    struct lp_error *error = lp_remote_inject(remote, target, hold, thread);
    if (error)
        return error;
    long result = lp_remote_system_call(
        remote, (struct lp_system_call){
                    SYS_mmap, {0, SCRATCH_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX}});
    if (result < 0)
        return cannot_map(result);
    remote->scratch = (uint64_t)result;
    uint64_t location = lp_target_function(target, lp_target_libc(target), "__errno_location").start;
    error = lp_remote_call(remote, thread, (struct lp_remote_function){location}, &location);
    remote->errno_offset = error ? 0 : location - lp_state_thread_pointer(&thread->state);
    return error;
}

void lp_remote_end(struct lp_remote *remote) {
    if (remote->scratch && !remote->has_lost_thread)
        lp_remote_system_call(remote, (struct lp_system_call){SYS_munmap, {remote->scratch, SCRATCH_SIZE}});
    remote->scratch = 0;
}
