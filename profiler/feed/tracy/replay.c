/* The sink that picks out the events of one process and of the zone socket, and hands each to the file that knows its
 * kind. */
#include "profiler/feed/tracy/replay.h"

#include "base/memory.h"
#include "profiler/feed/subject.h"

static void begin(struct lp_tracy_replay *replay) {
    replay->now = LP_MAX(replay->now, replay->options->from);
    replay->has_begun = true;
    lp_tracy_begin_zones(replay);
    lp_tracy_release_held_blocks(replay, false);
}

/* False if the time is past the end. */
static inline bool advance(struct lp_tracy_replay *replay, uint64_t time) {
    if (LP_UNLIKELY(!replay->has_begun) && time >= replay->options->from)
        begin(replay);
    replay->now = LP_MAX(replay->now, LP_MIN(time, replay->end));
    replay->is_over |= time > replay->end;
    return !replay->is_over;
}

static void take_steering(struct lp_tracy_replay *replay, const struct lp_event *event) {
    static const char *const texts[2][2] = {{"the recording pauses", "the recording resumes"},
                                            {"instrumentation is turned off", "instrumentation is turned on"}};
    const char *text = event->kind == LP_EVENT_MARK ? lp_catalog_text(&replay->catalog, event->subject)
                                                    : texts[event->amount != 0][event->kind == LP_EVENT_RESUME];
    if (*text)
        lp_tracy_send_message(replay, lp_tracy_thread(replay, event->thread), text);
    if (event->kind == LP_EVENT_PAUSE)
        lp_tracy_interrupt_frames(replay);
}

static void take_usage(struct lp_tracy_replay *replay, const struct lp_event *event) {
    lp_tracy_take_usage(replay, event);
    lp_tracy_release_held_blocks(replay, false);
}

static void take_app_info(struct lp_tracy_replay *replay, const struct lp_event *event) {
    lp_tracy_note(replay, "%s", lp_catalog_text(&replay->catalog, event->subject));
}

static void take_fiber_name(struct lp_tracy_replay *replay, const struct lp_event *event) {
    if (event->subject)
        lp_map_put(&replay->threads.name_of_fiber, event->amount, event->subject);
}

static void take_rare(struct lp_tracy_replay *replay, const struct lp_event *event) {
    static void (*const takers[LP_EVENT_KIND_COUNT])(struct lp_tracy_replay *, const struct lp_event *) = {
        [LP_EVENT_SAMPLE] = lp_tracy_take_sample,
        [LP_EVENT_RAN] = lp_tracy_take_run,
        [LP_EVENT_USAGE] = take_usage,
        [LP_EVENT_PAUSE] = take_steering,
        [LP_EVENT_RESUME] = take_steering,
        [LP_EVENT_MARK] = take_steering,
        [LP_EVENT_FRAME] = lp_tracy_take_frame,
        [LP_EVENT_FRAME_SPAN] = lp_tracy_take_frame,
        [LP_EVENT_FRAME_IMAGE] = lp_tracy_take_image,
        [LP_EVENT_PLOT] = lp_tracy_take_plot_event,
        [LP_EVENT_PLOT_STYLE] = lp_tracy_take_plot_event,
        [LP_EVENT_MESSAGE] = lp_tracy_take_message,
        [LP_EVENT_APP_INFO] = take_app_info,
        [LP_EVENT_FIBER_NAME] = take_fiber_name,
        [LP_EVENT_GPU_CONTEXT] = lp_tracy_take_gpu_event,
        [LP_EVENT_GPU_BEGIN] = lp_tracy_take_gpu_event,
        [LP_EVENT_GPU_END] = lp_tracy_take_gpu_event,
    };
    if (lp_event_is_of_lock(event->kind))
        lp_tracy_take_lock_event(replay, event);
    else if (takers[event->kind])
        takers[event->kind](replay, event);
}

/* What exec has done away with must not be in the way of the next program's blocks and locks. */
static void follow_exec(struct lp_tracy_replay *replay, uint32_t process, const struct lp_event *first) {
    if (!advance(replay, first->time))
        return;
    lp_tracy_end_zones(replay);
    lp_tracy_end_locks(replay);
    lp_tracy_free_all_blocks(replay, first->thread);
    replay->process = process;
    replay->last_process = LP_MAX(replay->last_process, process);
    if (replay->has_begun) {
        char *text = lp_format("exec %s", lp_process_name(&replay->catalog, process));
        lp_tracy_send_message(replay, lp_tracy_thread(replay, first->thread), text);
        free(text);
    }
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_tracy_replay *replay = (struct lp_tracy_replay *)sink;
    if (replay->is_over || replay->out.connection->has_ended)
        return;
    if (lp_process_succeeds(&replay->catalog, process, replay->process) &&
        lp_selection_has(&replay->options->selection, &replay->catalog, process))
        follow_exec(replay, process, events);
    bool is_shown = process == replay->process || replay->catalog.processes.items[process].is_zone_socket;
    for (const struct lp_event *event = events; is_shown && event < events + count && advance(replay, event->time);
         event++) {
        if (lp_event_is_of_block(event->kind))
            lp_tracy_take_block_event(replay, event);
        else if (lp_event_is_of_zone(event->kind) || event->kind == LP_EVENT_FIBER)
            lp_tracy_take_zone_event(replay, event);
        else if (replay->has_begun || lp_event_is_declaration(event->kind))
            take_rare(replay, event);
    }
    lp_tracy_answer_queries(replay);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_tracy_replay *replay = (struct lp_tracy_replay *)sink;
    if (process != replay->process || replay->is_over || lp_tracy_process(replay)->ending == LP_ENDING_EXEC)
        return;
    replay->has_process_ended = advance(replay, lp_tracy_process(replay)->end_time);
    replay->is_over |= !replay->catalog.recording.has_zone_socket; /* whose last packets may come later */
}

struct lp_tracy_replay *lp_tracy_replay_create(struct lp_connection *connection, struct lp_tracy_protocol protocol) {
    struct lp_tracy_replay *replay = LP_NEW(struct lp_tracy_replay);
    const struct lp_feed_options *options = replay->options = connection->source->options;
    replay->sink = (struct lp_sink){take, end_process};
    lp_catalog_init(&replay->catalog);
    replay->sites.catalog = &replay->catalog;
    replay->code.local = (struct lp_local_code){&replay->catalog, options->symbols};
    replay->out.connection = connection;
    replay->out.protocol = protocol;
    replay->out.origin = options->from > LP_TRACY_SPAN_MAX / 2 ? options->from : 0;
    replay->end = replay->out.origin + LP_MIN(options->to - replay->out.origin, LP_TRACY_SPAN_MAX);
    return replay;
}

void lp_tracy_replay_finish(struct lp_tracy_replay *replay) {
    lp_tracy_release_held_blocks(replay, true);
    lp_tracy_end_zones(replay);
    lp_tracy_end_locks(replay);
    lp_tracy_end_gpu_zones(replay);
    lp_tracy_end_plots(replay);
    lp_tracy_note_warnings(replay);
    if (replay->now == replay->end && replay->end < replay->options->to)
        lp_tracy_note(replay, "Tracy can show only 39 hours; --from chooses later ones");
    if (replay->has_process_ended && replay->has_begun)
        lp_tracy_send_crash(replay);
    lp_tracy_begin(&replay->out, LP_TRACY_TERMINATE, 0);
    replay->is_over = replay->has_finished = true;
}

void lp_tracy_replay_destroy(struct lp_tracy_replay *replay) {
    lp_tracy_threads_deinit(&replay->threads);
    lp_tracy_names_deinit(&replay->names);
    LP_VECTOR_DEINIT(&replay->zones.key_of_zone);
    lp_tracy_memory_deinit(&replay->memory);
    lp_tracy_locks_deinit(&replay->locks);
    LP_VECTOR_DEINIT(&replay->frames.series);
    lp_map_deinit(&replay->frames.place_of_series);
    lp_map_deinit(&replay->frames.uses_of_name);
    LP_VECTOR_DEINIT(&replay->gpu.open);
    lp_tracy_code_deinit(&replay->code);
    lp_strings_deinit(&replay->notes);
    lp_sites_deinit(&replay->sites);
    lp_catalog_deinit(&replay->catalog);
    free(replay);
}
