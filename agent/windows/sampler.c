/* The system counts CPU time a tick at a time, which is far coarser than the period. So a sample stands for the wall
 * time since the last round, as far as the CPU time that has been counted covers that. */
#include "agent/windows/sampler.h"

#include "agent/modules.h"
#include "agent/windows/area.h"
#include "agent/windows/link.h"

enum {
    MILLISECOND = 1000000,
    TICK = 16 * MILLISECOND,
    BUSY_TIME = 4 * TICK, /* a thread is looked at for so long after its CPU time has grown */
    ASKING_INTERVAL = 4 * MILLISECOND,
    ASKING_INTERVAL_PER_THREAD = MILLISECOND / 10,
    PATIENCE_MS = 1000,

    STARTS_SUSPENDED = 1,
    SKIPS_DLL_CALLS = 2,
    HIGH_RESOLUTION = 2,
    STACK_SIZE = 1 << 20,
};

static struct {
    struct lp_turn turn; /* for starting and stopping */
    HANDLE thread, timer, begun, stop;
    _Atomic uint32_t tid; /* or 0 */
    _Atomic bool is_looking;
    _Atomic uint32_t holds;
    _Atomic uint64_t kernel_time;
} sampler;

struct round {
    uint64_t now, elapsed;
    uint64_t asking_interval, asked_at;
    struct lp_cpu_time own, own_booked;
    uint64_t used, booked;         /* the user time of all other threads */
    const struct lp_area *witness; /* of a thread that was running */
};

bool lp_sampler_is_calling_thread(void) {
    return lp_own_teb()->tid == sampler.tid;
}

void lp_sampler_hold(void) {
    sampler.holds++;
    /* The program may have suspended the sampler itself. */
    for (uint64_t start = lp_os_now(); sampler.is_looking && lp_os_now() - start < (uint64_t)PATIENCE_MS * MILLISECOND;)
        NtYieldExecution();
}

void lp_sampler_release(void) {
    sampler.holds--;
}

uint64_t lp_sampler_kernel_time(void) {
    return sampler.kernel_time;
}

static uint64_t excess(uint64_t value, uint64_t limit) {
    return value > limit ? value - limit : 0;
}

static bool put_sample(struct lp_ring *ring, uint32_t flags, uint64_t weight, uint64_t kernel) {
    struct lp_sample_record *sample =
        lp_ring_begin(ring, LP_RECORD_SAMPLE, sizeof *sample, flags | LP_SAMPLE_BY_SUSPENDING);
    if (!sample)
        return false;
    *sample = (struct lp_sample_record){sample->record, weight, kernel};
    lp_ring_end(ring, &sample->record);
    return true;
}

static bool record_sample(struct lp_area *area, const CONTEXT *context, uint64_t weight) {
    struct lp_thread *thread = &area->thread;
    struct lp_registers registers;
    lp_registers_of_context(context, &registers);
    bool is_in_agent = !lp_may_visit_from(lp_self_of(thread->tid)->activity) || lp_is_agent_code(registers.pc);
    lp_self.home = lp_stack_in(area->teb); /* the walk goes by the calling thread's */
    return (is_in_agent || lp_stack_of_interruption(&thread->sample_walker, &thread->samples, &registers)) &&
           put_sample(&thread->samples, is_in_agent ? LP_SAMPLE_IN_AGENT : 0, weight,
                      excess(area->sampled.used.kernel, area->sampled.booked.kernel));
}

/* False if the thread is not running code of its own. */
static bool take_sample(struct lp_area *area, uint64_t weight) {
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    context.ContextFlags |= CONTEXT_INTEGER;
    ULONG suspensions;
    if (!NT_SUCCESS(NtSuspendThread(area->handle, &suspensions)))
        return false;
    bool is_running = suspensions == 0 && NT_SUCCESS(NtGetContextThread(area->handle, &context)) &&
                      !lp_context_is_in_system_call(&context);
    if (is_running && !record_sample(area, &context, weight))
        lp_ring_count_loss(&area->thread.samples);
    NtResumeThread(area->handle, NULL);
    return is_running;
}

static void ask_thread(struct lp_area *area, const struct round *round) {
    struct lp_sampled_thread *sampled = &area->sampled;
    struct lp_cpu_time used = lp_cpu_time_of(area->handle);
    if (!sampled->asked_at || used.user > sampled->used.user)
        sampled->busy_until = round->now + BUSY_TIME;
    if (!sampled->asked_at || lp_agent_is_paused())
        sampled->booked = used;
    sampled->used = used;
    sampled->asked_at = round->now;
}

/* A thread may be a tick ahead of its count, or a short one would get no sample. The process may not. */
static void look_at(struct lp_area *area, struct round *round) {
    struct lp_sampled_thread *sampled = &area->sampled;
    if (round->now - sampled->asked_at >= round->asking_interval)
        ask_thread(area, round);
    uint64_t credit =
        lp_least(excess(sampled->used.user + TICK, sampled->booked.user), excess(round->used, round->booked));
    uint64_t weight = lp_least(round->elapsed, credit);
    if (weight < lp_least(lp_agent.settings.sample_period, TICK) / 2 || round->now > sampled->busy_until ||
        lp_agent_is_paused() || !take_sample(area, weight))
        return;
    sampled->booked = (struct lp_cpu_time){sampled->booked.user + weight, sampled->used.kernel};
    round->booked += weight;
}

static void book_own_time(struct lp_area *area, struct round *round) {
    uint64_t kernel = round->own.kernel - round->own_booked.kernel;
    uint64_t time = round->own.user - round->own_booked.user + kernel;
    if (time && !lp_agent_is_paused() && put_sample(&area->thread.samples, LP_SAMPLE_IN_AGENT, time, 0))
        sampler.kernel_time += kernel;
    round->own_booked = round->own;
}

static void ask_process(struct round *round) {
    round->own = lp_cpu_time_of(LP_OWN_THREAD);
    round->used = excess(lp_cpu_time_of(LP_OWN_PROCESS).user, round->own.user);
    if (!round->asked_at || lp_agent_is_paused())
        round->booked = round->used;
    round->asked_at = round->now;
}

static void go_round(struct round *round) {
    uint64_t now = lp_os_now();
    round->elapsed = now - round->now;
    round->now = now;
    if (now - round->asked_at >= ASKING_INTERVAL)
        ask_process(round);
    struct lp_area *area;
    size_t count = 0;
    for (; (area = lp_area_at(count)); count++) {
        sampler.is_looking = true;
        if (!sampler.holds && area->is_bound && !area->is_leaving && !area->sampled.is_spared &&
            area->thread.events.state) {
            book_own_time(area, round);
            look_at(area, round);
        }
        sampler.is_looking = false;
    }
    round->asking_interval = ASKING_INTERVAL + count * ASKING_INTERVAL_PER_THREAD;
}

/* Unevenly, so that it does not fall into step with the program. */
static bool sleep_a_period(const struct round *round) {
    uint64_t period = lp_agent.settings.sample_period;
    uint64_t wanted = period - period / 8 + (lp_mix(1, round->now) >> 16) % (period / 4 + 1);
    uint64_t rest = excess(wanted, lp_os_now() - round->now);
    LARGE_INTEGER time = lp_time_from_now(rest > wanted / 2 ? rest : wanted / 2);
    return NT_SUCCESS(NtSetTimer(sampler.timer, &time, NULL, NULL, FALSE, 0, NULL)) &&
           lp_link_await(sampler.timer, sampler.stop);
}

/* The last thread may have been ended without passing a hook. Its status is then the process's. */
static bool has_company(struct round *round) {
    if (round->witness && round->now / TICK == (round->now - round->elapsed) / TICK)
        return true;
    const struct lp_area *other = lp_area_of_any_thread();
    round->witness = other ? other : round->witness;
    return other || !round->witness || !lp_is_signalled(round->witness->handle, 0);
}

/* Wine 8 drops a thread that has used up its guard page, with a status of 0. A process that ends with it has 1. */
static NTSTATUS status_after(const struct lp_area *last) {
    NTSTATUS status = lp_thread_facts_of(last->handle).exit_status;
    bool has_overflowed = status == 0 && !last->is_leaving && lp_os_can_read((uintptr_t)last->teb) &&
                          (uintptr_t)last->teb->tib.StackLimit == last->teb->stack_start + LP_SMALL_PAGE;
    return has_overflowed ? 1 : status;
}

static DWORD WINAPI run(void *unused) {
    (void)unused;
    NtSetEvent(sampler.begun, NULL);
    struct round round = {lp_os_now()};
    while (lp_agent_is_recording() && has_company(&round) && sleep_a_period(&round))
        go_round(&round);
    /* Not by returning, which the program's DLLs would hear of. */
    return (DWORD)NtTerminateThread(LP_OWN_THREAD, round.witness ? status_after(round.witness) : 0);
}

static void forget_thread(void) {
    const HANDLE handles[] = {sampler.thread, sampler.timer, sampler.begun, sampler.stop};
    if (sampler.thread)
        *lp_self_of(sampler.tid) = (struct lp_thread_self){0};
    sampler.tid = 0; /* its handle keeps the id from being given out again */
    for (size_t i = 0; i < LP_COUNT(handles); i++)
        if (handles[i])
            NtClose(handles[i]);
    sampler.thread = sampler.timer = sampler.begun = sampler.stop = NULL;
}

static bool create_thread(void) {
    forget_thread();
    sampler.begun = CreateEventW(NULL, TRUE, FALSE, NULL);
    sampler.stop = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (!(sampler.timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS)))
        sampler.timer = CreateWaitableTimerW(NULL, FALSE, NULL); /* before Windows 10 of 2018 */
    if (!sampler.begun || !sampler.stop || !sampler.timer ||
        !NT_SUCCESS(NtCreateThreadEx(&sampler.thread, THREAD_ALL_ACCESS, NULL, LP_OWN_PROCESS, run, NULL,
                                     STARTS_SUSPENDED | SKIPS_DLL_CALLS, 0, 0, STACK_SIZE, NULL)))
        return false;
    sampler.tid = (uint32_t)lp_thread_facts_of(sampler.thread).tid;
    lp_self_of(sampler.tid)->activity = LP_ACTIVITY_UNRECORDED;
    SetThreadPriority(sampler.thread, THREAD_PRIORITY_TIME_CRITICAL); /* so that no thread stays suspended for long */
    if (!NT_SUCCESS(NtResumeThread(sampler.thread, NULL)))
        return false;
    /* A brief program could end first, and Wine prints an error for a thread that is still starting then. */
    lp_is_signalled(sampler.begun, PATIENCE_MS);
    return true;
}

bool lp_sampler_start(void) {
    if (!lp_agent.settings.sample_period || !lp_agent_is_recording())
        return true;
    lp_turn_take(&sampler.turn);
    bool is_running = (sampler.thread && !lp_is_signalled(sampler.thread, 0)) || create_thread();
    lp_turn_end(&sampler.turn);
    return is_running;
}

void lp_sampler_stop(bool only_if_alone) {
    lp_turn_take(&sampler.turn);
    if (sampler.thread && !(only_if_alone && lp_area_of_any_thread())) {
        NtSetEvent(sampler.stop, NULL);
        if (lp_is_signalled(sampler.thread, PATIENCE_MS))
            forget_thread();
    }
    lp_turn_end(&sampler.turn);
}
