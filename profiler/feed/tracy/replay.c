/* The sink that picks out one process's events, and hands each to the file that knows its kind. */
#include "profiler/feed/tracy/replay.h"

#include "base/memory.h"
#include "profiler/feed/subject.h"

/* Tracy's times end at 2^47 ns, which is 39 hours. */
static const uint64_t SPAN_MAX = ((uint64_t)1 << 47) - ((uint64_t)1 << 32);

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

static void take_rare(struct lp_tracy_replay *replay, const struct lp_event *event) {
    if (lp_event_is_of_lock(event->kind)) {
        lp_tracy_take_lock_event(replay, event);
    } else if (event->kind == LP_EVENT_SAMPLE) {
        lp_tracy_take_sample(replay, event);
    } else if (event->kind == LP_EVENT_RAN) {
        lp_tracy_take_run(replay, event);
    } else if (event->kind == LP_EVENT_USAGE) {
        lp_tracy_take_usage(replay, event);
        lp_tracy_release_held_blocks(replay, false);
    } else if (event->kind == LP_EVENT_PAUSE) {
        lp_tracy_send_message(replay, lp_tracy_thread(replay, event->thread), "the recording pauses");
        lp_tracy_interrupt_frames(replay);
    } else if (event->kind == LP_EVENT_RESUME) {
        lp_tracy_send_message(replay, lp_tracy_thread(replay, event->thread), "the recording resumes");
    } else if (event->kind == LP_EVENT_MARK && *lp_catalog_text(&replay->catalog, event->subject)) {
        lp_tracy_send_message(replay, lp_tracy_thread(replay, event->thread),
                              lp_catalog_text(&replay->catalog, event->subject));
    } else if (event->kind == LP_EVENT_FRAME) {
        lp_tracy_mark_frame(replay);
    }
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
    for (const struct lp_event *event = events;
         process == replay->process && event < events + count && advance(replay, event->time); event++) {
        if (event->kind <= LP_EVENT_REMAINDER)
            lp_tracy_take_block_event(replay, event);
        else if ((event->kind >= LP_EVENT_ZONE_BEGIN && event->kind <= LP_EVENT_ZONE_TEXT) ||
                 event->kind == LP_EVENT_FIBER)
            lp_tracy_take_zone_event(replay, event);
        else if (replay->has_begun)
            take_rare(replay, event);
    }
    lp_tracy_answer_queries(replay);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_tracy_replay *replay = (struct lp_tracy_replay *)sink;
    if (process != replay->process || replay->is_over || lp_tracy_process(replay)->ending == LP_ENDING_EXEC)
        return;
    replay->has_process_ended = advance(replay, lp_tracy_process(replay)->end_time);
    replay->is_over = true;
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
    replay->out.origin = options->from > SPAN_MAX / 2 ? options->from : 0;
    replay->end = replay->out.origin + LP_MIN(options->to - replay->out.origin, SPAN_MAX);
    return replay;
}

void lp_tracy_replay_finish(struct lp_tracy_replay *replay) {
    lp_tracy_release_held_blocks(replay, true);
    lp_tracy_end_zones(replay);
    lp_tracy_end_locks(replay);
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
    lp_tracy_code_deinit(&replay->code);
    lp_strings_deinit(&replay->notes);
    lp_sites_deinit(&replay->sites);
    lp_catalog_deinit(&replay->catalog);
    free(replay);
}
