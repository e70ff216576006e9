/* The client's own state. It starts at the first call of any function, so it needs no build option for that. */
#include "agent/tracy/client.h"

_Atomic(const struct lp_instrumentation *) lp_tracy_found_agent;
static _Atomic bool is_shut_down;

static void start_up(void) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    if (atomic_exchange(&is_shut_down, false) && agent)
        agent->common->enable(true);
}

static void shut_down(void) {
    const struct lp_instrumentation *agent = lp_tracy_found_agent;
    if (agent && !atomic_exchange(&is_shut_down, true))
        agent->common->enable(false);
}

static int32_t is_started(void) {
    return lp_tracy_found_agent && !is_shut_down;
}

static int32_t is_connected(void) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    return agent && agent->is_watched();
}

/* In nanoseconds, as are the ticks that viewers are told of. */
static uint64_t read_clock(void) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    return agent ? agent->now() : 0;
}

/* --cpu decides. */
static int32_t begin_sampling(void) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    return agent && agent->is_sampled();
}

static void end_sampling(void) {
}

static void name_thread(const char *name) {
    if (!name)
        return;
    lp_tracy_name_thread(name);
    lp_tracy_send((struct lp_note){LP_NOTE_THREAD_NAME, .text = name, LP_UP_TO_NUL});
}

/* 0.13.1 declares the last two, in place of the two that it has. */
#define FUNCTIONS(X)                                                                                                   \
    X(startup_profiler, start_up)                                                                                      \
    X(shutdown_profiler, shut_down)                                                                                    \
    X(profiler_started, is_started)                                                                                    \
    X(connected, is_connected)                                                                                         \
    X(get_time, read_clock)                                                                                            \
    X(set_thread_name, name_thread)                                                                                    \
    X(begin_sampling_profiling, begin_sampling)                                                                        \
    X(end_sampling_profiling, end_sampling)                                                                            \
    X(begin_sampling_profiler, begin_sampling)                                                                         \
    X(end_sampling_profiler, end_sampling)
LP_TRACY_OFFER(lp_tracy_life, FUNCTIONS)
