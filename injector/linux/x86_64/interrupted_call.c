/* On x86-64 the kernel decides whether to repeat a call only as the thread goes on, by what its registers then say. */
#include <errno.h>

#include "injector/linux/hold.h"

void lp_call_keep(struct lp_held_thread *thread, bool is_group_stop, uint64_t deadline) {
    (void)deadline;
    struct lp_system_call call = lp_state_system_call(&thread->state);
    if (is_group_stop || call.result != -EINTR || !lp_call_fails_after_stop(call.number))
        return;
    thread->has_failed_by_stop = true;
    thread->state.rax = (uint64_t)-LP_RESTART_UNLESS_HANDLED;
    lp_state_set(thread->tid, &thread->state);
}

struct lp_system_call lp_call_interrupted(const struct lp_held_thread *thread) {
    struct lp_system_call call = lp_state_system_call(&thread->state);
    if (lp_state_will_restart(&thread->state))
        call.result = -EINTR;
    return call;
}

void lp_call_resume(struct lp_held_thread *thread, uint64_t deadline) {
    (void)thread, (void)deadline;
}
