#include "injector/linux/cut_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "injector/linux/filters.h"
#include "injector/linux/obstacles.h"
#include "injector/linux/remote.h"
#include "injector/linux/rest_of_call.h"

struct job {
    struct lp_attacher *attacher;
    struct lp_target *target;
    struct lp_hold *hold;
    lp_cpu_clocks clocks;
    bool is_readable, has_tried, is_injected;
    bool shares_clock;
    struct lp_remote remote;
};

static bool set_mask_between_sleeps(uint32_t tid, uint64_t mask) {
    mask = lp_mask_between_sleeps(mask);
    return ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0;
}

/* For a thread that is finishing a call since an earlier hold. */
static void tell_of_stop(const struct lp_target *target, struct lp_held_thread *thread) {
    struct lp_target_region sleep = lp_target_function(target, lp_target_injected(target), "lp_injected_sleep");
    uint64_t pc = lp_state_pc(&thread->state), mask;
    if (pc < sleep.start || pc >= sleep.end)
        return;
    struct lp_system_call call = lp_call_interrupted(thread);
    if (call.number < 0 || lp_is_result_of_stop(call.result) ||
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask) != 0)
        return;
    lp_state_end_call(&thread->state, call.result + LP_RESULT_OF_STOP);
    if (lp_state_set(thread->tid, &thread->state))
        set_mask_between_sleeps(thread->tid, mask);
}

/* A goroutine's stack has no room for a signal frame. Go's library makes a further call after a short one. */
static bool is_go(const struct lp_target *target, const struct lp_target_module *module) {
    static const char NOTE[] = "\4\0\0\0Go\0"; /* the type and the owner of its build id */
    char first[4096];
    return module && lp_target_read(target, module->start, first, sizeof first) &&
           memmem(first, sizeof first, NOTE, sizeof NOTE);
}

static bool inject(struct job *job, struct lp_held_thread *thread) {
    if (job->has_tried)
        return job->is_injected;
    job->has_tried = true;
    if (lp_has_shadow_stack(thread->tid) || !lp_filters_let_calls_finish(job->attacher, job->hold))
        return false;
    job->shares_clock = lp_shares_namespace(thread->tid, "time");
    struct lp_error *error = lp_remote_inject(&job->remote, job->target, job->hold, thread);
    job->is_injected = !error;
    lp_error_destroy(error);
    return job->is_injected;
}

static struct lp_cancellation find_cancellation(const struct lp_target *target) {
    const struct lp_target_module *libc = lp_target_libc(target);
    struct lp_cancellation found = {
        (int (*)(__pthread_unwind_buf_t *, int))lp_target_function(target, libc, "__sigsetjmp").start,
        (void (*)(__pthread_unwind_buf_t *))lp_target_function(target, libc, "__pthread_register_cancel").start,
        (void (*)(__pthread_unwind_buf_t *))lp_target_function(target, libc, "__pthread_unregister_cancel").start,
        (void (*)(__pthread_unwind_buf_t *))lp_target_function(target, libc, "__pthread_unwind_next").start};
    return found.push && found.pop && found.go_on_unwinding ? found : (struct lp_cancellation){0};
}

static void send_to_finish(const struct job *job, struct lp_held_thread *thread, struct lp_rest *rest,
                           uint64_t address) {
    const struct lp_target *target = job->target;
    struct lp_extended_state extended;
    uint64_t mask;
    if (!lp_extended_state_get(thread->tid, &extended) ||
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask) != 0)
        return;
    lp_thread_state state = thread->state;
    lp_state_end_call(&state, rest->result);
    struct lp_return_frame frame;
    lp_return_frame_make(&frame, address, job->remote.handler_return_code, &state, &extended, mask);
    rest->frame = lp_slots_of_frame(&frame);
    rest->mask = rest->mask ? rest->mask : rest->frame.mask;

    const struct lp_target_region *stack = lp_target_region_at(target, lp_state_sp(&state));
    uint64_t finish = lp_target_function(target, lp_target_injected(target), "lp_injected_finish").start;
    lp_state_aim(&state, finish, &frame, &(struct lp_system_call){.arguments = {address}});
    if (!stack || frame.start - LP_INJECTED_STACK_USE < stack->start ||
        !lp_target_write(target, address, rest, sizeof *rest) ||
        !lp_target_write(target, frame.start, frame.bytes, frame.size) || !lp_state_set(thread->tid, &state))
        return;
    thread->state = state;
    set_mask_between_sleeps(thread->tid, mask);
}

static void finish(struct job *job, struct lp_held_thread *thread) {
    const struct lp_target_module *module = lp_target_module_at(job->target, lp_state_pc(&thread->state));
    if (module && module->is_injected) {
        tell_of_stop(job->target, thread);
        return;
    }
    struct lp_rest rest;
    uint64_t address = lp_state_room_on_stack(&thread->state, sizeof rest), now = lp_os_now();
    if (!lp_rest_of_call(job->target, thread, address, &rest))
        return;
    rest.waited = lp_time_asleep(&job->clocks, thread->tid, thread->before.sleep, now);
    bool is_in_libc = module && module->is_libc, is_in_go = !is_in_libc && is_go(job->target, module);
    /* Their functions have no use for the register after the call, so an event loop needs no injected code. */
    if (rest.time_left_ms && (is_in_libc || is_in_go)) {
        thread->epoll_deadline = now + (rest.timeout > rest.waited ? rest.timeout - rest.waited : 0);
    } else if (!is_in_go && inject(job, thread)) {
        rest.held_at = job->shares_clock ? now : 0;
        if (is_in_libc && job->hold->threads.count > 1)
            rest.cancellation = find_cancellation(job->target);
        send_to_finish(job, thread, &rest, address);
    }
}

static void finish_all(void *context) {
    struct job *job = context;
    job->is_readable = lp_target_refresh(job->target);
    job->has_tried = false;
    LP_VECTOR_EACH (thread, &job->hold->threads)
        if (job->is_readable && thread->status == LP_THREAD_HELD && !thread->is_in_group_stop)
            finish(job, thread);
}

int lp_hold_keeping_calls(struct lp_attacher *attacher, struct lp_target *target, struct lp_hold *hold) {
    struct job job = {attacher, target, hold};
    int error = lp_hold_begin(hold, target->pid);
    finish_all(&job);
    LP_VECTOR_DEINIT(&job.clocks);
    return error || job.is_readable ? error : ESRCH;
}

bool lp_release_keeping_calls(struct lp_attacher *attacher, struct lp_target *target, struct lp_hold *hold) {
    struct job job = {attacher, target, hold};
    bool are_all_free = lp_hold_end(hold, finish_all, &job);
    LP_VECTOR_DEINIT(&job.clocks);
    return are_all_free;
}
