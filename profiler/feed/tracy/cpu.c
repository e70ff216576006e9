/* Samples, scheduling and the plots of the process's usage. */
#include "base/units.h"
#include "profiler/feed/tracy/replay.h"

enum {
    /* The kernel brings a running thread's time up to date only at its ticks. */
    CPU_WINDOW = 100 * LP_MILLISECOND,
    CPU_WINDOW_MIN = 10 * LP_MILLISECOND,

    COPIES_MAX = 1000,
    PERIODS_SPARED = 32,

    SWITCH_REASON = 100,
    STATE_RUNNABLE = 103,
    STATE_SLEEPING = 104
};

/* Tracy's samples have no weight. A few heavy ones, such as each thread's first, are no matter; but when the total
 * would fall a twentieth short, a sample is repeated for each period that it stands for. */
static uint64_t count_copies(struct lp_tracy_cpu *cpu, uint64_t weight) {
    uint64_t most = LP_MIN((weight + cpu->period / 2) / cpu->period, COPIES_MAX), copies = 1;
    cpu->sampled_time += weight;
    uint64_t spared = LP_MAX(cpu->sampled_time / 20, PERIODS_SPARED * cpu->period);
    while (copies < most && cpu->shown_time + copies * cpu->period + spared < cpu->sampled_time)
        copies++;
    cpu->shown_time += copies * cpu->period;
    return copies;
}

void lp_tracy_take_sample(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_thread *thread = lp_tracy_thread(replay, event->thread);
    for (uint64_t left = count_copies(&replay->cpu, event->amount); left-- > 0;) {
        /* Tracy would join the stacks of two samples with one time. */
        uint64_t earlier = LP_MIN(replay->now - replay->out.origin, left * replay->cpu.period);
        uint64_t time = LP_MAX(thread->next_sample, replay->now - earlier);
        thread->next_sample = time + 1;
        lp_tracy_send_stack(replay, event->stack ? event->stack : LP_MARKER_TRUNCATED);
        lp_tracy_send_sample(&replay->out, thread->id, time);
    }
}

static void send_switch(struct lp_tracy_output *out, uint64_t time, uint32_t from, uint32_t to, uint32_t subject) {
    lp_tracy_begin(out, LP_TRACY_CONTEXT_SWITCH, 0);
    lp_tracy_put_time(out, LP_TRACY_CPU_CLOCK, time);
    lp_tracy_put(out, from, 4);
    lp_tracy_put(out, to, 4);
    lp_tracy_put(out, subject >> 1, 1);
    lp_tracy_put(out, SWITCH_REASON, 1);
    lp_tracy_put(out, subject & 1 ? STATE_RUNNABLE : STATE_SLEEPING, 1);
    lp_tracy_put(out, 0, out->protocol.of[LP_TRACY_SWITCH_EXTRA_SIZE]);
}

void lp_tracy_take_run(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_output *out = &replay->out;
    struct lp_tracy_thread *thread = lp_tracy_thread(replay, event->thread);
    if (event->subject >> 1 >= LP_COUNT(replay->cpu.last_run_on)) {
        lp_tracy_note(replay, "Tracy shows only the first %zu CPUs", LP_COUNT(replay->cpu.last_run_on));
        return;
    }
    uint64_t *last_on_cpu = &replay->cpu.last_run_on[event->subject >> 1];
    uint64_t end = event->time - LP_MIN(event->time, event->address), start = end - LP_MIN(end, event->amount);
    start = LP_MAX(LP_MAX(start, replay->options->from), LP_MAX(*last_on_cpu, thread->last_run));
    if (start >= end)
        return;
    if (!thread->last_run) {
        lp_tracy_begin(out, LP_TRACY_TID_TO_PID, 0);
        lp_tracy_put(out, thread->id, 8);
        lp_tracy_put(out, lp_tracy_process(replay)->pid, 8);
    }
    send_switch(out, start, 0, thread->id, event->subject);
    send_switch(out, end, thread->id, 0, event->subject);
    *last_on_cpu = thread->last_run = end;
}

struct plot {
    const char *name;
    unsigned style;
    uint32_t colour; /* with red in the low byte, unlike a zone's */
};

static void send_point(struct lp_tracy_replay *replay, uint64_t *key, const struct plot *plot, uint64_t time,
                       double value) {
    if (!*key)
        lp_tracy_style_plot(replay, *key = lp_tracy_key(&replay->names, LP_TRACY_KEY_OF_PLOT, plot->name),
                            plot->style | LP_PLOT_IS_FILLED, plot->colour);
    lp_tracy_send_point(replay, *key, time, value);
}

/* A step for the time from the window's start to the last measurement. The very last gets a second point, to end it. */
static void plot_cpu(struct lp_tracy_replay *replay, bool is_last) {
    static const struct plot plot = {LP_TRACY_CPU_PLOT, LP_PLOT_OF_PERCENT | LP_PLOT_HAS_STEPS, 0x5777d9};
    struct lp_tracy_cpu *cpu = &replay->cpu;
    uint64_t span = cpu->last_usage.time - cpu->window.time;
    if (span < (is_last ? CPU_WINDOW_MIN : CPU_WINDOW))
        return;
    double share = 100.0 * (double)(cpu->last_usage.amount - cpu->window.amount) / (double)span;
    send_point(replay, &cpu->cpu_plot, &plot, cpu->window.time, share);
    if (is_last)
        send_point(replay, &cpu->cpu_plot, &plot, cpu->last_usage.time, share);
    cpu->window = cpu->last_usage;
}

void lp_tracy_take_usage(struct lp_tracy_replay *replay, const struct lp_event *event) {
    static const struct plot plot = {LP_TRACY_RSS_PLOT, LP_PLOT_OF_BYTES, 0xd59b5b};
    struct lp_tracy_cpu *cpu = &replay->cpu;
    if (event->address)
        send_point(replay, &cpu->rss_plot, &plot, replay->now, (double)event->address);
    cpu->last_usage =
        (struct lp_event){replay->now, .amount = LP_MAX(cpu->last_usage.amount, event->amount), .kind = LP_EVENT_USAGE};
    if (cpu->window.kind != LP_EVENT_USAGE)
        cpu->window = cpu->last_usage;
    plot_cpu(replay, false);
}

void lp_tracy_end_plots(struct lp_tracy_replay *replay) {
    plot_cpu(replay, true);
}
