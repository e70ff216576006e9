/* New threads and their names. A thread that is started some other way is adopted at its first allocation. */
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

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
        area->start =
            (struct lp_thread_start){routine, argument, stack_size_of(attributes), lp_thread_signals.blocked_with};
    book_own_time(cpu_time);
    return area;
}

static LP_OUT_OF_LINE void enter_thread(struct lp_area *area) {
    uint64_t cpu_time = lp_thread_cpu_time();
    /* libc keeps a thread's descriptor at the top of its stack. */
    uintptr_t top = (uintptr_t)pthread_self();
    lp_self.home = (struct lp_range){top - area->start.stack_size, top};
    lp_thread_signals.blocked_with = area->start.blocked_with;
    if (lp_self.thread)
        lp_area_release(area); /* a signal handler or a sanitizer's own start routine has allocated already */
    else
        lp_area_bind(area);
    book_own_time(cpu_time);
}

/* Both end in a tail call, which leaves no frame of the agent's on the stack. */
static void *run_posix_thread(void *argument) {
    struct lp_thread_start start = ((struct lp_area *)argument)->start;
    enter_thread(argument);
    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c_thread(void *argument) {
    struct lp_thread_start start = ((struct lp_area *)argument)->start;
    enter_thread(argument);
    return ((thrd_start_t)start.routine)(start.argument);
}

LP_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument) {
    struct lp_area *area = prepare_thread(attributes, routine, argument);
    if (!area)
        return lp_next.pthread_create(thread, attributes, routine, argument);
    int error = lp_next.pthread_create(thread, attributes, run_posix_thread, area);
    if (error)
        lp_area_release(area);
    return error;
}

LP_EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    struct lp_area *area = prepare_thread(NULL, routine, argument);
    if (!area)
        return lp_next.thrd_create(thread, routine, argument);
    int result = lp_next.thrd_create(thread, run_c_thread, area);
    if (result != thrd_success)
        lp_area_release(area);
    return result;
}

/* The id of a thread's CPU clock is made from the thread's own. */
static uint32_t id_of(pthread_t thread) {
    clockid_t clock;
    return lp_libc.pthread_getcpuclockid(thread, &clock) == 0 ? ~(uint32_t)clock >> 3 : 0;
}

LP_EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    lp_agent_catch_up();
    uint32_t id = id_of(thread);
    int error = lp_next.pthread_setname_np(thread, name);
    if (!error && id)
        lp_visit_put(LP_RECORD_THREAD_NAME, id, name, strlen(name));
    return error;
}
