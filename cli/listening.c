#include "cli/listening.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/recorder.h"

static void *stop_at_interrupt(void *collector) {
    lp_recorder_await_end(0);
    lp_collector_stop(collector);
    return NULL;
}

static struct lp_error *run(struct lp_recorder *recorder) {
    pthread_t thread;
    int refusal = pthread_create(&thread, NULL, stop_at_interrupt, recorder->collector);
    if (refusal)
        return lp_errorf("cannot start a thread: %s", strerror(refusal));
    if (!recorder->options->is_quiet)
        lp_say("recording the zone socket; Ctrl-C ends that");
    lp_recorder_run(recorder);
    lp_recorder_cut_short(thread);
    pthread_join(thread, NULL);
    lp_recorder_tell(recorder);
    return NULL;
}

struct lp_error *lp_record_without_program(struct lp_recording_options *options) {
    struct lp_recorder recorder = {options, .program = "zone-socket", .is_loaded = true,
                                   .summarizes = !options->is_quiet};
    lp_recording_options_keep_to_instrumentation(options);
    lp_recorder_harden();
    return lp_recorder_record(&recorder, run);
}
