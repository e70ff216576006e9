#include "agent/linux/sampler.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/modules.h"
#include "system_call.h"

int lp_sample_signal = LP_HARMLESS_SAMPLE_SIGNAL;

/* Its address marks the signals of the agent's POSIX timers. */
static char timer_mark;

static bool start_perf_event(struct lp_sampler *sampler) {
    struct perf_event_attr event = lp_perf_timer(lp_agent.settings.sample_period);
    long fd = LP_CALL(perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    sampler->perf_fd = (int)fd;
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)LP_CALL(gettid)};
    if (LP_CALL(fcntl, fd, F_SETOWN_EX, &owner) == 0 && LP_CALL(fcntl, fd, F_SETSIG, lp_sample_signal) == 0 &&
        LP_CALL(fcntl, fd, F_SETFL, O_ASYNC) == 0)
        sampler->perf_page = lp_mapped(LP_CALL(mmap, NULL, lp_page_size(), PROT_READ, MAP_SHARED, fd, 0));
    LP_CALL(close, fd);
    return sampler->perf_page != NULL;
}

static struct timespec timespec_of(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

/* Each timer counts as a pending signal, and the program needs those for its own timers and to queue signals. */
static bool can_afford_posix_timer(void) {
    return lp_area_count() == 1 || lp_area_count() <= lp_limit_on(RLIMIT_SIGPENDING) / 4;
}

/* Fires only on the kernel's tick, so a sample may stand for several periods. */
static bool start_posix_timer(struct lp_sampler *sampler, uint64_t delay) {
    struct sigevent event = {
        .sigev_value.sival_ptr = &timer_mark,
        .sigev_signo = lp_sample_signal,
        .sigev_notify = SIGEV_THREAD_ID,
        ._sigev_un._tid = (pid_t)LP_CALL(gettid),
    };
    int id = 0;
    if (!can_afford_posix_timer() || LP_CALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) < 0)
        return false;
    sampler->posix_timer = id + 1;
    uint64_t period = lp_agent.settings.sample_period;
    return LP_CALL(timer_settime, id, 0, (&(struct itimerspec){timespec_of(period), timespec_of(period + delay)})) == 0;
}

static uint64_t thread_system_time(void) {
    struct rusage usage = {0};
    LP_CALL(getrusage, RUSAGE_THREAD, &usage);
    return lp_nanoseconds(usage.ru_stime);
}

/* Returns the request's serial number. */
static uint32_t ask_collector(struct lp_sampler *sampler, uint32_t tid) {
    uint32_t serial = (uint32_t)(sampler->request->wanted >> 32) + 1;
    sampler->request->signal = lp_sample_signal;
    sampler->request->wanted = (uint64_t)serial << 32 | tid;
    return serial;
}

static bool ask_for_perf_event(struct lp_sampler *sampler) {
    long tid = LP_CALL(gettid);
    if (tid <= 0 || lp_agent.image.pid != lp_agent.image.inner_pid)
        return false;
    ask_collector(sampler, (uint32_t)tid);
    sampler->has_asked = true; /* only now, or another thread could withdraw the request before it is made */
    lp_agent_ring_doorbell();
    return true;
}

/* A thread among others starts on the POSIX timer, which needs no descriptor and costs a short thread little. Its
 * first sample asks for a perf event, and the first signal of that ends the timer.
 *
 * So does a thread that the injector holds, and after a delay: a signal that came before it was back in the call in
 * which it slept would end that call. */
static bool start_timer(struct lp_sampler *sampler, bool is_alone) {
    enum {
        TIME_TO_GET_BACK = 2000000
    };
    sampler->kernel_time = thread_system_time();
    sampler->cpu_time = lp_thread_cpu_time();
    sampler->unexplained = sampler->handler_ticks = sampler->beats_left = 0;
    uint8_t choice = lp_agent.settings.timer;
    if (!lp_agent.settings.sample_period)
        return false;
    bool may_use_posix = !lp_agent.settings.avoids_posix_timer;
    if (lp_agent.is_steered && may_use_posix)
        return start_posix_timer(sampler, TIME_TO_GET_BACK);
    bool may_open = is_alone && !lp_agent.is_steered && !lp_agent.arena->perf_is_dangerous;
    if (choice != LP_TIMER_POSIX && may_open && start_perf_event(sampler))
        return true;
    return choice == LP_TIMER_PERF ? ask_for_perf_event(sampler) : may_use_posix && start_posix_timer(sampler, 0);
}

static void stop_own_timers(struct lp_sampler *sampler) {
    void *page = atomic_exchange(&sampler->perf_page, NULL);
    if (page)
        LP_CALL(munmap, page, lp_page_size());
    int timer = atomic_exchange(&sampler->posix_timer, 0);
    if (timer)
        LP_CALL(timer_delete, timer - 1);
}

void lp_sampler_abandon(struct lp_sampler *sampler) {
    stop_own_timers(sampler);
    if (atomic_exchange(&sampler->has_asked, false))
        ask_collector(sampler, 0);
}

void lp_sampler_stop(struct lp_sampler *sampler) {
    stop_own_timers(sampler);
    if (!atomic_exchange(&sampler->has_asked, false))
        return;
    uint32_t serial = ask_collector(sampler, 0);
    for (uint32_t answered;
         (int32_t)((answered = sampler->request->answered) - serial) < 0 && lp_agent_is_recording();) {
        lp_agent_ring_doorbell();
        lp_os_wait(&sampler->request->answered, answered);
    }
}

/* Another thread may have ended all sampling, and passed this sampler while it had nothing to stop yet. */
static void stop_if_overtaken(struct lp_sampler *sampler) {
    atomic_thread_fence(memory_order_seq_cst);
    if (!lp_agent.settings.sample_period)
        lp_sampler_stop(sampler);
}

bool lp_sampler_start(struct lp_sampler *sampler, bool is_alone) {
    bool has_started = start_timer(sampler, is_alone);
    stop_if_overtaken(sampler);
    return has_started;
}

bool lp_is_sample_signal(const siginfo_t *info) {
    if (info->si_signo != lp_sample_signal)
        return false;
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == &timer_mark;
    const struct lp_sampler *sampler = lp_self.thread ? &lp_own_area()->sampler : NULL;
    return info->si_code == POLL_IN && sampler && sampler->request &&
           (info->si_fd == sampler->perf_fd || info->si_fd == sampler->request->fd);
}

static void move_to_perf(struct lp_sampler *sampler, const siginfo_t *info) {
    if (!sampler->posix_timer || lp_agent.settings.timer == LP_TIMER_POSIX)
        return;
    if (info->si_code != SI_TIMER)
        stop_own_timers(sampler);
    else if (!sampler->has_asked && ask_for_perf_event(sampler))
        stop_if_overtaken(sampler);
}

/* Periods pass without a signal while the thread is in the kernel, but also while the signal is blocked. So they are
 * called the kernel's only as far as its own count of system time bears that out. */
static uint64_t explain_by_kernel(struct lp_sampler *sampler, uint64_t missed) {
    sampler->unexplained += missed;
    uint64_t system = thread_system_time();
    uint64_t kernel = lp_least(sampler->unexplained, system - lp_least(system, sampler->kernel_time));
    sampler->unexplained -= kernel;
    sampler->kernel_time += kernel;
    return kernel;
}

struct weights {
    uint64_t sample, kernel;
};

static bool is_close(uint64_t value, uint64_t wanted) {
    return value - (wanted - wanted / 32) <= wanted / 16;
}

/* To read the thread's clock would be most of a sample's cost. So while signals keep the beat at which the last reading
 * found one period between them, a few in a row are taken to stand for that. The next reading makes up for any error.
 */
static bool keeps_beat(struct lp_sampler *sampler, uint64_t ticks) {
    uint64_t gap = ticks - sampler->signalled_at;
    sampler->signalled_at = ticks;
    if (sampler->beats_left > 0 && is_close(gap, sampler->beat)) {
        sampler->beats_left--;
        return true;
    }
    sampler->beat = gap;
    return false;
}

static struct weights weigh(struct lp_sampler *sampler, const siginfo_t *info, uint64_t ticks) {
    enum {
        BEATS_ON_TRUST = 7
    };
    uint64_t period = lp_agent.settings.sample_period;
    bool is_posix = info->si_code == SI_TIMER;
    if (!is_posix && keeps_beat(sampler, ticks)) {
        sampler->cpu_time += period;
        return (struct weights){period, 0};
    }
    uint64_t now = lp_thread_cpu_time();
    if (!now || !sampler->cpu_time)
        return (struct weights){period * (1 + (is_posix ? (uint64_t)info->si_overrun : 0)), 0};

    uint64_t elapsed = now - lp_least(now, sampler->cpu_time), periods = (elapsed + period / 2) / period;
    sampler->cpu_time += elapsed;
    sampler->beats_left = !is_posix && is_close(elapsed, period) ? BEATS_ON_TRUST : 0;
    if (is_posix || periods < 2)
        return (struct weights){elapsed, 0};
    return (struct weights){elapsed / periods, explain_by_kernel(sampler, elapsed - elapsed / periods)};
}

static uint32_t flags_for(const siginfo_t *info, const ucontext_t *context, uintptr_t pc) {
    uint32_t flags = lp_self.activity == LP_ACTIVITY_AGENT || lp_is_agent_code(pc) ? LP_SAMPLE_IN_AGENT : 0;
    flags |= lp_agent_is_paused() ? LP_SAMPLE_PAUSED : 0;
    if (info->si_code == SI_TIMER)
        flags |= LP_SAMPLE_POSIX_TIMER | (lp_context_left_system_call(context) ? LP_SAMPLE_IN_SYSTEM_CALL : 0);
    return flags;
}

static bool record_sample(struct lp_area *area, const siginfo_t *info, const ucontext_t *context, uint64_t ticks) {
    struct lp_ring *ring = &area->thread.samples;
    struct weights weights = weigh(&area->sampler, info, ticks);
    struct lp_registers registers;
    lp_registers_of_context(context, &registers);
    uint32_t flags = flags_for(info, context, registers.pc);
    if (flags & LP_SAMPLE_PAUSED)
        area->sampler.unexplained = 0;
    else if (area->sampler.was_paused) /* the periods since the last sample may have passed in the pause */
        weights.kernel = area->sampler.unexplained = 0;
    area->sampler.was_paused = flags & LP_SAMPLE_PAUSED;
    if (!(flags & (LP_SAMPLE_IN_AGENT | LP_SAMPLE_PAUSED)) &&
        !lp_stack_of_interruption(&area->thread.sample_walker, ring, &registers))
        return false;

    struct lp_sample_record *sample = lp_ring_begin(ring, LP_RECORD_SAMPLE, sizeof *sample, flags);
    if (!sample)
        return false;
    *sample = (struct lp_sample_record){sample->record, weights.sample, weights.kernel, area->sampler.handler_ticks};
    lp_ring_end(ring, &sample->record);
    return true;
}

void lp_take_sample(const siginfo_t *info, const ucontext_t *context) {
    struct lp_area *area = lp_own_area();
    if (!area || !area->slot)
        return;
    if (!lp_agent_is_recording() || !lp_agent.settings.sample_period) {
        lp_sampler_stop(&area->sampler);
        return;
    }
    uint64_t start = lp_now();
    if (!record_sample(area, info, context, start))
        lp_ring_count_loss(&area->thread.samples);
    area->sampler.handler_ticks = lp_now() - start;
    move_to_perf(&area->sampler, info);
}
