#include "cli/recorder.h"

#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/loaded_capture.h"
#include "cli/output_file.h"
#include "cli/unhooked.h"
#include "injector/program.h"
#include "profiler/capture/recovery.h"
#include "profiler/feed/subject.h"
#include "profiler/report/report.h"

static struct lp_obstacle find_obstacle(const char *program) {
    struct lp_program_obstacle obstacle = lp_program_obstacle(program);
    return (struct lp_obstacle){obstacle.code, obstacle.reason};
}

static void show_progress(void *context, size_t done, size_t total) {
    struct lp_recorder *recorder = context;
    if (!recorder->finishing_since)
        recorder->finishing_since = lp_os_now();
    if (lp_os_now() - recorder->finishing_since < LP_SECOND || recorder->options->is_quiet ||
        !lp_os_terminal_width(stderr))
        return;
    fprintf(stderr, "\rlimpet: finding names for %s of %s addresses", lp_show_count(done).text,
            lp_show_count(total).text);
    fflush(stderr);
    recorder->shows_progress = true;
}

struct lp_error *lp_recorder_listen(const struct lp_recording_options *options, const struct lp_capture_output *output,
                                    struct lp_server **ret) {
    if (lp_has_viewers(&options->viewers) && !lp_capture_file_is_regular(output->fd))
        return lp_errorf("viewers read the capture as it grows, and %s is no ordinary file; choose another with -o",
                         output->path);
    return lp_viewer_options_listen(&options->viewers, options->is_quiet, ret);
}

static struct lp_error *open_file(struct lp_recorder *recorder) {
    const char *pattern = recorder->options->output;
    int reader = -1;
    char *path =
        pattern ? lp_output_path(pattern, recorder->program, recorder->pid ? recorder->pid : (uint32_t)getpid()) : NULL;
    struct lp_error *error = !path ? lp_capture_output_open_nameless(recorder->output, &reader)
                             : recorder->options->has_own_output ? lp_open_for_capture(recorder->output, path)
                                                                 : lp_open_for_default_capture(recorder->output, path);
    if (reader >= 0)
        close(reader);
    free(path);
    return error;
}

static struct lp_error *record_into_file(struct lp_recorder *recorder, struct lp_error *(*run)(struct lp_recorder *)) {
    struct lp_error *error = lp_recorder_listen(recorder->options, recorder->output, &recorder->server);
    if (error) {
        lp_capture_output_abandon(recorder->output);
        return error;
    }
    if (recorder->pid)
        lp_station_watch(recorder->station, recorder->pid);
    if (!(error = lp_recorder_begin(recorder)))
        error = run(recorder);
    lp_recorder_see_viewers_off(recorder, !error);
    lp_recorder_deinit(recorder);
    return error;
}

struct lp_error *lp_recorder_record(struct lp_recorder *recorder, struct lp_error *(*run)(struct lp_recorder *)) {
    struct lp_capture_output output;
    struct lp_error *error = lp_station_create(recorder->options->settings, &recorder->station);
    if (error)
        return error;
    recorder->output = &output;
    if (!(error = open_file(recorder))) {
        error = record_into_file(recorder, run);
        lp_capture_output_close(&output);
    }
    recorder->output = NULL;
    lp_station_destroy(recorder->station);
    return error;
}

static void dismiss_clients(void *server) {
    lp_server_dismiss_clients(server);
}

static void offer_capture(void *context) {
    struct lp_recorder *recorder = context;
    lp_server_offer(recorder->server, lp_capture_output_reopen(recorder->output));
}

static void report_file(struct lp_recorder *recorder) {
    uint64_t identity = lp_os_file_identity(recorder->output->fd);
    if (!recorder->has_reported_file || identity != recorder->reported_file)
        lp_recorder_report(LP_RECORDER_HAS_FILE, recorder->output);
    recorder->has_reported_file = true;
    recorder->reported_file = identity;
}

static void warn_of_deletion(struct lp_recorder *recorder) {
    char *moved_to = lp_capture_output_find_path(recorder->output);
    if (!moved_to)
        lp_warn("%s was deleted or replaced; the recording goes on, and will be saved when it ends",
                recorder->output->path);
    free(moved_to);
    recorder->has_warned_of_deletion = !moved_to;
}

static void after_flush(void *context, const struct lp_writer *writer) {
    struct lp_recorder *recorder = context;
    const char *stop_reason = lp_writer_stop_reason(writer);
    report_file(recorder);
    if (stop_reason && !recorder->has_warned_of_stop)
        lp_warn("%s", stop_reason);
    recorder->has_warned_of_stop = stop_reason != NULL;
    if (!lp_station_arena(recorder->station)->closed && !recorder->has_warned_of_deletion &&
        !lp_capture_output_is_in_place(recorder->output))
        warn_of_deletion(recorder);
}

/* News would only get among the program's own output. */
static void tell_of_trouble(void *context, enum lp_tone tone, const char *message) {
    (void)context;
    if (tone == LP_TONE_TROUBLE)
        lp_warn("%s", message);
}

static void follow_demand(void *context, size_t viewers) {
    struct lp_recorder *recorder = context;
    lp_station_arena(recorder->station)->lacks_viewer = viewers == 0;
    if (recorder->options->is_on_demand)
        lp_collector_await_viewer(recorder->collector, viewers == 0);
}

static struct lp_error *open_to_viewers(struct lp_recorder *recorder) {
    if (recorder->options->is_on_demand)
        lp_catalog_warn(&recorder->catalog, 0, "on-demand",
                        "the figures cover only the time when a viewer was connected");
    lp_station_arena(recorder->station)->lacks_viewer = lp_has_viewers(&recorder->options->viewers);
    return lp_server_start(recorder->server,
                           (struct lp_feed_host){tell_of_trouble, follow_demand, recorder, &recorder->inbox},
                           recorder->output->path);
}

struct lp_error *lp_recorder_begin(struct lp_recorder *recorder) {
    struct lp_recording_options *options = recorder->options;
    recorder->planner = (struct lp_planner){&options->hooks, &options->symbols, .lock = PTHREAD_MUTEX_INITIALIZER};
    recorder->inbox = (struct lp_zone_inbox){PTHREAD_MUTEX_INITIALIZER};
    lp_catalog_init(&recorder->catalog);
    lp_profile_init(&recorder->profile, &recorder->catalog, &recorder->everything);
    struct lp_collector_plan plan = {
        .root_pid = recorder->pid,
        .root_program = recorder->program,
        .root_is_loaded = recorder->is_loaded,
        .detacher = recorder->detacher,
        .output = recorder->output,
        .max_size = options->max_size,
        .waits_for_children = options->waits_for_children,
        .pause_reasons =
            (options->is_paused ? LP_PAUSED_BY_USER : 0) | (options->is_on_demand ? LP_PAUSED_FOR_VIEWER : 0),
        .symbols = &options->symbols,
        .find_obstacle = find_obstacle,
        .planner = {lp_planner_plan, &recorder->planner},
        .note_unhooked = lp_note_unhooked,
        .pools = (const char *const *)options->hooks.pools,
        .records_zones = options->hooks.has_zones,
        .records_frames = options->hooks.has_frames,
        .records_switches = options->records_switches,
        .min_zone = options->min_zone,
        .extra_sink = recorder->summarizes ? &recorder->profile.sink : NULL,
        .progress = {show_progress, recorder},
        .after_flush = {after_flush, recorder},
        .watchers = {lp_has_viewers(&options->viewers) ? offer_capture : NULL, recorder},
        .clients = {options->viewers.serves[LP_SERVICE_ZONE_SOCKET] ? &recorder->inbox : NULL, dismiss_clients,
                    recorder->server},
    };
    recorder->collector = lp_collector_create(recorder->station, &recorder->catalog, &plan);
    struct lp_error *error = recorder->server ? open_to_viewers(recorder) : NULL;
    return error ? error : lp_station_open(recorder->station);
}

/* Not while the program runs: it may have deleted the file because it needs its folder to be empty. */
static void recover_file(struct lp_recorder *recorder) {
    struct lp_writer *writer = lp_collector_writer(recorder->collector);
    const char *known_reason = lp_writer_stop_reason(writer);
    if (!recorder->has_reported_file) /* the program never ran */
        return;
    if (!lp_writer_check_file(writer)) {
        if (lp_writer_stop_reason(writer) != known_reason)
            lp_warn("%s", lp_writer_stop_reason(writer));
        recorder->has_lost_file = true;
        lp_recorder_report(LP_RECORDER_HAS_LOST_FILE, NULL);
        return;
    }
    char *message = lp_capture_recover(recorder->output);
    if (message)
        lp_warn("%s", message);
    free(message);
    report_file(recorder);
    if (recorder->server)
        lp_capture_output_unlock(recorder->output);
}

static void collect(struct lp_recorder *recorder) {
    lp_collector_run(recorder->collector);
    lp_recorder_report(LP_RECORDER_HAS_FINISHED, NULL);
    lp_profile_count_leaks(&recorder->profile, NULL);
    if (recorder->server)
        lp_capture_output_unlock(recorder->output);
    if (recorder->shows_progress)
        fputs("\r\033[K", stderr);
}

void lp_recorder_run(struct lp_recorder *recorder) {
    collect(recorder);
    recover_file(recorder);
}

void lp_recorder_run_to_program_end(struct lp_recorder *recorder) {
    collect(recorder);
    lp_collector_await_root(recorder->collector);
    recover_file(recorder);
}

/* `capture` is NULL if there is none to read. */
static void print_summary(const struct lp_profile *profile, const char *capture) {
    struct lp_report report;
    lp_report_init(&report, profile, stderr, LP_SUMMARY_TOP);
    fputc('\n', stderr);
    lp_report_summary(&report);
    if (capture && profile->catalog->processes.count > 1) {
        const struct lp_recording *recording = &profile->catalog->recording;
        char *path = lp_text_shell_word(capture);
        lp_page_print(&report.page, LP_FAINT, "More: limpet report --view heap|peak|%scpu|%s%s%s%s%sprocesses %s",
                      recording->scans_leaks ? "leaks|" : "", recording->records_zones ? "zones|" : "",
                      profile->locks.locks.count ? "locks|" : "", recording->records_frames ? "frames|" : "",
                      profile->journal.plots.count ? "plots|" : "", profile->journal.message_count ? "messages|" : "",
                      path);
        fputc('\n', stderr);
        free(path);
    }
    lp_report_deinit(&report);
}

bool lp_summarize_capture(const struct lp_capture_output *output, const struct lp_symbol_options *symbols) {
    if (!lp_capture_output_unlock(output) || lseek(output->fd, 0, SEEK_SET) != 0)
        return false;
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    capture.fd = output->fd;
    struct lp_error *error = lp_loaded_capture_read_file(&capture, output->path, symbols);
    bool is_read = !error;
    if (is_read)
        print_summary(&capture.profile, output->real_path ? output->path : NULL);
    fflush(stderr);
    lp_error_destroy(error);
    lp_loaded_capture_deinit(&capture);
    return is_read;
}

/* A capture that stopped early holds less than the collector saw, and the summary must not differ from its report. */
static bool summarize(const struct lp_recorder *recorder) {
    const struct lp_capture_output *output = recorder->output;
    uint64_t state = recorder->catalog.recording.state;
    if (state == LP_RECORDING_COMPLETE || recorder->has_lost_file) {
        print_summary(&recorder->profile, output->real_path && !recorder->has_lost_file ? output->path : NULL);
        return true;
    }
    return state == LP_RECORDING_STOPPED && lp_summarize_capture(output, &recorder->options->symbols);
}

static bool is_urgent(const struct lp_catalog *catalog, const struct lp_warning *warning) {
    static const char *const minor[] = {"symbols", "paused", "sampled-heap", NULL};
    static const char *const said_at_once[] = {"max-size", "disk-space", "write-failed", NULL};
    if (strcmp(warning->code, "not-hooked") == 0)
        return lp_count_hooks(catalog).hooked == 0;
    return warning->process == 0 && !lp_glob_matches_any(minor, warning->code) &&
           !lp_glob_matches_any(said_at_once, warning->code);
}

void lp_recorder_tell(const struct lp_recorder *recorder) {
    struct lp_page page = lp_page_for(stderr);
    if (!recorder->summarizes || !summarize(recorder)) {
        LP_VECTOR_EACH (warning, &recorder->catalog.warnings) {
            if (is_urgent(&recorder->catalog, warning)) {
                fputs("limpet: ", stderr);
                lp_report_warning(&page, warning);
            }
        }
    }
    fflush(stderr);
}

static bool are_viewers_done(const struct lp_recorder *recorder) {
    bool must_satisfy = recorder->options->waits_for_viewer && !lp_recorder_is_told_to_end();
    return lp_server_is_done(recorder->server, must_satisfy) || lp_collector_is_dismissed(recorder->collector);
}

static void await_viewers(struct lp_recorder *recorder) {
    const struct lp_server *server = recorder->server;
    if (!lp_choose_subject(&recorder->catalog, &recorder->options->viewers.feed.selection, false)) {
        lp_warn("viewers got nothing, since no process matches --process");
        return;
    }
    bool has_said = recorder->options->is_quiet;
    for (uint64_t start = lp_os_now(); !are_viewers_done(recorder);) {
        if (!has_said && (has_said = lp_os_now() - start > LP_SECOND / 2))
            lp_say("waiting until the viewer has everything; Ctrl-C ends that");
    }
    char *path = lp_text_shell_word(recorder->output->path);
    if (!lp_server_has_satisfied(server) && !recorder->options->is_quiet)
        lp_say("no viewer got everything; to replay it: limpet serve --%s %s",
               recorder->options->viewers.serves[LP_SERVICE_TRACY] ? "tracy" : "puffin", path);
    free(path);
}

void lp_recorder_see_viewers_off(struct lp_recorder *recorder, bool waits) {
    if (waits && recorder->server && lp_has_viewers(&recorder->options->viewers) &&
        recorder->catalog.processes.count > 1)
        await_viewers(recorder);
    lp_server_destroy(recorder->server);
    recorder->server = NULL;
}

void lp_recorder_deinit(struct lp_recorder *recorder) {
    lp_collector_destroy(recorder->collector);
    lp_planner_deinit(&recorder->planner);
    lp_profile_deinit(&recorder->profile);
    lp_catalog_deinit(&recorder->catalog);
}
