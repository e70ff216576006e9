/* New threads and their names. A thread that is started some other way is adopted at its first allocation. */
#include <stdarg.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/give_way.h"
#include "agent/linux/leaks/roots.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"
#include "descriptor.h"

static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    if (!attributes) {
        lp_libc.pthread_attr_init(&defaults); /* holds nothing that needs destroying */
        attributes = &defaults;
    }
    size_t size = 0;
    lp_libc.pthread_attr_getstacksize(attributes, &size);
    return size;
}

/* libc keeps the stack's end, which is 0 unless the program has given one. */
static bool has_stack(const pthread_attr_t *attributes) {
    void *start;
    size_t size;
    return attributes && lp_libc.pthread_attr_getstack(attributes, &start, &size) == 0 && start &&
           (uintptr_t)start + size != 0;
}

static void book_own_time(uint64_t cpu_time) {
    if (lp_visit_begin()) {
        lp_area_book_own_time(cpu_time);
        lp_visit_end();
    }
}

/* The new thread's area, or NULL if it will not be recorded. */
static struct lp_area *prepare_thread(const pthread_attr_t *attributes, void *routine, void *argument) {
    lp_agent_catch_up();
    if (!lp_agent_is_recording())
        return NULL;
    uint64_t cpu_time = lp_thread_cpu_time();
    struct lp_area *area = lp_area_claim();
    if (area)
        area->start = (struct lp_thread_start){routine, argument, stack_size_of(attributes), has_stack(attributes)};
    else
        lp_count_missed_thread();
    book_own_time(cpu_time);
    return area;
}

static LP_OUT_OF_LINE void enter_thread(struct lp_area *area) {
    uint64_t cpu_time = lp_thread_cpu_time();
    /* libc keeps a thread's descriptor at the top of its stack. */
    uintptr_t top = (uintptr_t)pthread_self();
    uintptr_t end_of_mapping = top + lp_descriptor_size() + lp_tls_above_descriptor();
    lp_self.home = (struct lp_range){end_of_mapping - area->start.stack_size, top};
    if (lp_agent.settings.scans_leaks && !area->start.stack_is_programs)
        lp_note_thread_stack(lp_self.home);
    if (lp_self.thread)
        lp_area_release(area); /* a signal handler or a sanitizer's own start routine has allocated already */
    else
        lp_area_bind(area);
    book_own_time(cpu_time);
}

/* libc stops unwinding a thread that exits at its own frame. A stub must not be mistaken for that. */
static LP_OUT_OF_LINE void *call_from_own_frame(void *(*routine)(void *), void *argument) {
    void *volatile result = routine(argument);
    return result;
}

/* Both end in a tail call, which leaves no frame of the agent's on the stack. */
static void *run_posix_thread(void *argument) {
    struct lp_thread_start start = ((struct lp_area *)argument)->start;
    enter_thread(argument);
    void *(*routine)(void *) = start.routine;
    return lp_agent.has_hooks ? call_from_own_frame(routine, start.argument) : routine(start.argument);
}

static int run_c_thread(void *argument) {
    struct lp_thread_start start = ((struct lp_area *)argument)->start;
    enter_thread(argument);
    if (lp_agent.has_hooks)
        return (int)(uintptr_t)call_from_own_frame(start.routine, start.argument);
    return ((thrd_start_t)start.routine)(start.argument);
}

/* A new thread can get a signal before it reaches the agent, so it must inherit a true block. */
static bool block_if_believed(void) {
    return lp_signal_is_borrowed && lp_make_belief_true();
}

/* A detach may have made the block true for good meanwhile. */
static void unblock_if(bool has_blocked) {
    if (has_blocked && lp_thread_signals.blocked_with)
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
}

/* For a thread that could not be made. */
static void withdraw_thread(struct lp_area *area) {
    if (area)
        lp_area_release(area);
    else
        lp_uncount_missed_thread();
}

static int create_posix_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                               void *argument) {
    struct lp_area *area = prepare_thread(attributes, routine, argument);
    bool has_blocked = block_if_believed();
    int error = lp_next.pthread_create(thread, attributes, area ? run_posix_thread : routine, area ? area : argument);
    unblock_if(has_blocked);
    if (error)
        withdraw_thread(area);
    return error;
}

LP_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument) {
    int error = create_posix_thread(thread, attributes, routine, argument);
    return error == EAGAIN && lp_give_way(0) ? create_posix_thread(thread, attributes, routine, argument) : error;
}

static int create_c_thread(thrd_t *thread, thrd_start_t routine, void *argument) {
    struct lp_area *area = prepare_thread(NULL, routine, argument);
    bool has_blocked = block_if_believed();
    int result = lp_next.thrd_create(thread, area ? run_c_thread : routine, area ? area : argument);
    unblock_if(has_blocked);
    if (result != thrd_success)
        withdraw_thread(area);
    return result;
}

LP_EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    int result = create_c_thread(thread, routine, argument);
    return result != thrd_success && lp_give_way(0) ? create_c_thread(thread, routine, argument) : result;
}

struct clone_start {
    int (*routine)(void *);
    void *argument;
};

static int run_forked_clone(void *argument) {
    const struct clone_start *start = argument;
    lp_process_wipe_after_fork(NULL);
    return start->routine(start->argument);
}

/* Two threads with one thread pointer would write into one ring, as soon as both called a hooked function. */
LP_EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...) {
    va_list list;
    va_start(list, argument);
    void *parent_tid = va_arg(list, void *), *tls = va_arg(list, void *), *child_tid = va_arg(list, void *);
    va_end(list);
    lp_self.is_shared |= (flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM;
    if (lp_self.is_shared && lp_agent.has_hooks) {
        lp_visit_put(LP_RECORD_NOTICE, LP_NOTICE_SHARED_TLS, NULL, 0);
        lp_set_activity(LP_ACTIVITY_UNRECORDED);
        lp_agent.has_missed_thread = true;
    }
    if (lp_agent.wipes_by_hand && routine && !(flags & (CLONE_VM | CLONE_SETTLS)))
        return lp_next.clone(run_forked_clone, stack, flags, &(struct clone_start){routine, argument}, parent_tid, tls,
                             child_tid);
    return LP_NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
}

LP_EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    lp_agent_catch_up();
    uint32_t id = lp_thread_id(thread);
    int error = lp_next.pthread_setname_np(thread, name);
    if (!error && id)
        lp_visit_put(LP_RECORD_THREAD_NAME, id, name, strlen(name));
    return error;
}
