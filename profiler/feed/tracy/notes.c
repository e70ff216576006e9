/* What Tracy is told in words: about the recording, about what is left out, and about a crash. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/units.h"
#include "profiler/event/wording.h"
#include "profiler/feed/tracy/replay.h"

void lp_tracy_note(struct lp_tracy_replay *replay, const char *format, ...) {
    struct lp_tracy_output *out = &replay->out;
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments);
    va_end(arguments);
    if (*text && !lp_strings_find(&replay->notes, text)) {
        lp_strings_intern(&replay->notes, text);
        lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, text);
        lp_tracy_begin(out, LP_TRACY_APP_INFO, 0);
        lp_tracy_put(out, lp_tracy_tick(out, replay->now), 8);
    }
    free(text);
}

void lp_tracy_note_recording(struct lp_tracy_replay *replay) {
    const struct lp_recording *recording = &replay->catalog.recording;
    const struct lp_feed_options *options = replay->options;
    char *command = lp_command_text(&replay->catalog, replay->last_process);
    lp_tracy_note(replay, "%s", command);
    free(command);
    if (recording->min_zone)
        lp_tracy_note(replay, "calls that took less than %s are left out", lp_show_time(recording->min_zone).text);
    if (recording->heap_interval)
        lp_tracy_note(replay, "each block of the heap is a sample, with the size of all that it stands for");
    if (options->min_size)
        lp_tracy_note(replay, "blocks of less than %s are left out", lp_show_bytes(options->min_size).text);
    if (options->min_lifetime)
        lp_tracy_note(replay, "blocks that were freed within %s are left out",
                      lp_show_time(options->min_lifetime).text);
    if (options->from)
        lp_tracy_note(replay, "all that ended before %s is left out", lp_show_time(options->from).text);
    if (replay->out.origin)
        lp_tracy_note(replay, "times count from there");
}

void lp_tracy_note_warnings(struct lp_tracy_replay *replay) {
    const struct lp_catalog *catalog = &replay->catalog;
    for (; replay->warnings_seen < catalog->warnings.count; replay->warnings_seen++) {
        const struct lp_warning *warning = &catalog->warnings.items[replay->warnings_seen];
        if (!warning->process || catalog->processes.items[warning->process].pid == lp_tracy_process(replay)->pid)
            lp_tracy_note(replay, "warning: %s", warning->message);
    }
}

/* `event` has the stack, the severity and the colour. A thread's messages go to the fiber that it is on. */
static void send_message(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, const char *text,
                         const struct lp_event *event) {
    struct lp_tracy_output *out = &replay->out;
    struct lp_tracy_track *track = thread->entered ? thread->entered : &thread->own;
    uint64_t time = LP_MAX(replay->now, track->next_message);
    uint32_t colour = event->subject & LP_COLOUR_MAX;
    track->next_message = time + 1;
    lp_tracy_select_thread(out, thread->id);
    bool has_stack = lp_tracy_send_thread_stack(replay, event->stack);
    lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, text);
    lp_tracy_begin_variant(out, LP_TRACY_MESSAGE, (uint8_t)((colour ? 1 : 0) + (has_stack ? 2 : 0)), 0);
    lp_tracy_put(out, lp_tracy_tick(out, time), 8);
    lp_tracy_put(out, colour, colour ? 3 : 0);
    lp_tracy_put(out, event->subject >> LP_COLOUR_BITS << 4, out->protocol.of[LP_TRACY_MESSAGE_META_SIZE]);
}

void lp_tracy_send_message(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, const char *text) {
    enum {
        INFO = 2
    };
    lp_tracy_move(replay, thread, NULL);
    send_message(replay, thread, text, &(struct lp_event){.subject = INFO << LP_COLOUR_BITS});
}

void lp_tracy_take_message(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_thread *thread = lp_tracy_thread(replay, event->thread);
    char *text = lp_memdup(lp_event_bytes(event).at, event->amount);
    lp_tracy_move(replay, thread, thread->current);
    send_message(replay, thread, text, event);
    free(text);
}

static void send_crash(struct lp_tracy_replay *replay, const struct lp_crash *crash) {
    struct lp_tracy_output *out = &replay->out;
    struct lp_shown ending = lp_show_ending(lp_tracy_process(replay));
    char *text = crash->has_address ? lp_format("%s at address 0x%" PRIx64, ending.text, crash->address)
                                    : lp_strdup(ending.text);
    lp_tracy_select_thread(out, lp_tracy_thread(replay, crash->thread)->id);
    lp_tracy_send_thread_stack(replay, crash->stack);
    lp_tracy_begin(out, LP_TRACY_CRASH_REPORT, 0);
    lp_tracy_put(out, lp_tracy_tick(out, replay->now), 8);
    lp_tracy_put(out, lp_tracy_key(&replay->names, LP_TRACY_KEY_OF_STRING, text), 8);
    lp_tracy_begin(out, LP_TRACY_CRASH, 0);
    free(text);
}

void lp_tracy_send_crash(struct lp_tracy_replay *replay) {
    LP_VECTOR_EACH (crash, &replay->catalog.crashes) {
        if (replay->catalog.threads.items[crash->thread].process == replay->process) {
            send_crash(replay, crash);
            return;
        }
    }
}
