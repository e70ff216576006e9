/* GPU zones. Their times are known and on the recording's clock, so each context has Tracy's own ticks, and each query
 * is answered at once. */
#include "profiler/feed/tracy/replay.h"

enum {
    OPENGL = 1,
    CUSTOM_API = 7,
    QUERY = 0
};

static void announce(struct lp_tracy_replay *replay, uint8_t context, uint64_t api, uint32_t thread) {
    struct lp_tracy_output *out = &replay->out;
    uint8_t highest = out->protocol.of[LP_TRACY_HIGHEST_GPU_API];
    uint32_t period;
    memcpy(&period, &(float){1}, sizeof period);
    replay->gpu.is_announced[context] = true;
    lp_tracy_begin(out, LP_TRACY_GPU_CONTEXT, 0);
    lp_tracy_put(out, LP_TRACY_FIRST_TICK, 8);
    lp_tracy_put(out, LP_TRACY_FIRST_TICK, 8);
    lp_tracy_put(out, lp_tracy_thread(replay, thread)->id, 4);
    lp_tracy_put(out, period, 4);
    lp_tracy_put(out, context, 1);
    lp_tracy_put(out, 0, 1);
    lp_tracy_put(out, api && api <= highest ? api : highest >= CUSTOM_API ? CUSTOM_API : OPENGL, 1);
}

static void send_time(struct lp_tracy_replay *replay, uint8_t context, uint64_t time) {
    struct lp_tracy_output *out = &replay->out;
    lp_tracy_begin(out, LP_TRACY_GPU_TIME, 0);
    lp_tracy_put_time(out, LP_TRACY_GPU_CLOCK, replay->gpu.last_time[context] = time);
    lp_tracy_put(out, QUERY, 2);
    lp_tracy_put(out, context, 1);
}

static void put_step(struct lp_tracy_output *out, uint64_t cpu_time, uint32_t thread, uint8_t context) {
    lp_tracy_put_time(out, LP_TRACY_THREAD_CLOCK, cpu_time);
    lp_tracy_put(out, thread, 4);
    lp_tracy_put(out, QUERY, 2);
    lp_tracy_put(out, context, 1);
}

/* Tracy would take a step back of two seconds for the wrap of a counter. */
static uint64_t gpu_time_of(const struct lp_tracy_replay *replay, uint8_t context, uint64_t time) {
    uint64_t last = replay->gpu.last_time[context];
    return LP_MIN(LP_MAX(time, last - LP_MIN(last, INT32_MAX)), replay->out.origin + LP_TRACY_SPAN_MAX);
}

static void begin(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_output *out = &replay->out;
    struct lp_tracy_thread *thread = lp_tracy_thread(replay, event->thread);
    uint8_t context = (uint8_t)event->address;
    struct lp_tracy_gpu_zone zone = {LP_MIN(event->address >> LP_GPU_BITS, replay->now),
                                     gpu_time_of(replay, context, event->amount), context};
    uint32_t key = lp_tracy_lasting_zone_key(replay, event->subject);
    lp_tracy_select_thread(out, thread->id);
    bool has_stack = lp_tracy_send_thread_stack(replay, event->stack);
    lp_tracy_begin_variant(out, LP_TRACY_GPU_BEGIN, has_stack, 0);
    put_step(out, zone.cpu_time, thread->id, context);
    lp_tracy_put(out, key, 8);
    send_time(replay, context, zone.gpu_time);
    LP_VECTOR_PUSH(&replay->gpu.open, zone);
}

static void end(struct lp_tracy_replay *replay, uint64_t cpu_time, uint64_t gpu_time) {
    struct lp_tracy_gpu_zone zone = replay->gpu.open.items[--replay->gpu.open.count];
    lp_tracy_begin(&replay->out, LP_TRACY_GPU_END, 0);
    put_step(&replay->out, LP_MAX(LP_MIN(cpu_time, replay->now), zone.cpu_time), 0, zone.context);
    send_time(replay, zone.context, gpu_time_of(replay, zone.context, LP_MAX(gpu_time, zone.gpu_time)));
}

void lp_tracy_take_gpu_event(struct lp_tracy_replay *replay, const struct lp_event *event) {
    uint8_t context = (uint8_t)event->address;
    if (!replay->out.protocol.of[LP_TRACY_HIGHEST_GPU_API]) {
        lp_tracy_note(replay, "GPU zones are left out, since they can abort this version of Tracy");
        return;
    }
    if (!replay->gpu.is_announced[context])
        announce(replay, context, event->kind == LP_EVENT_GPU_CONTEXT ? event->amount : 0, event->thread);
    if (event->kind == LP_EVENT_GPU_BEGIN) {
        begin(replay, event);
    } else if (event->kind == LP_EVENT_GPU_END && replay->gpu.open.count > 0) {
        end(replay, event->address >> LP_GPU_BITS, event->amount);
    } else if (event->kind == LP_EVENT_GPU_CONTEXT && event->subject) {
        lp_tracy_send_string(&replay->out, LP_TRACY_FIRST_STRING, lp_catalog_text(&replay->catalog, event->subject));
        lp_tracy_begin(&replay->out, LP_TRACY_GPU_NAME, 0);
        lp_tracy_put(&replay->out, context, 1);
    }
}

void lp_tracy_end_gpu_zones(struct lp_tracy_replay *replay) {
    while (replay->gpu.open.count > 0)
        end(replay, replay->now, 0);
}
