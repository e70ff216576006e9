#include "cli/recorder.h"

#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/loaded_capture.h"
#include "injector/program.h"
#include "profiler/report/rankings.h"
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

static void warn_of_unmatched(void *context, struct lp_catalog *catalog) {
    /* Each explanation reads the modules again. */
    enum {
        EXPLAINED_MAX = 8
    };
    const struct lp_planner *planner = context;
    size_t count = 0;
    LP_VECTOR_EACH (choice, &planner->choices->list) {
        if (choice->has_matched || !choice->label)
            continue;
        char *message = lp_planner_explain(planner, choice, count++ < EXPLAINED_MAX);
        lp_catalog_warn(catalog, 0, "no-match", "%s", message);
        free(message);
    }
}

struct lp_error *lp_recorder_begin(struct lp_recorder *recorder) {
    struct lp_recording_options *options = recorder->options;
    recorder->planner = (struct lp_planner){&options->hooks, &options->symbols};
    lp_catalog_init(&recorder->catalog);
    lp_profile_init(&recorder->profile, &recorder->catalog, &recorder->everything);
    struct lp_collector_plan plan = {
        .root_pid = recorder->pid,
        .root_program = recorder->program,
        .root_is_loaded = recorder->is_loaded,
        .output = recorder->output,
        .max_size = options->max_size,
        .waits_for_children = options->waits_for_children,
        .symbols = &options->symbols,
        .find_obstacle = find_obstacle,
        .planner = {lp_planner_plan, &recorder->planner},
        .warn_of_unmatched = warn_of_unmatched,
        .pools = (const char *const *)options->hooks.pools,
        .records_zones = options->hooks.has_zones,
        .records_frames = options->hooks.has_frames,
        .min_zone = options->min_zone,
        .extra_sink = recorder->summarizes ? &recorder->profile.sink : NULL,
        .progress = {show_progress, recorder},
    };
    recorder->collector = lp_collector_create(recorder->station, &recorder->catalog, &plan);
    return lp_station_open(recorder->station);
}

void lp_recorder_run(struct lp_recorder *recorder) {
    lp_collector_run(recorder->collector);
    if (recorder->shows_progress)
        fputs("\r\033[K", stderr);
}

static void print_summary(const struct lp_recorder *recorder, const struct lp_profile *profile) {
    struct lp_report report;
    lp_report_init(&report, profile, stderr, LP_SUMMARY_TOP);
    fputc('\n', stderr);
    lp_report_summary(&report);
    if (profile->catalog->processes.count > 1) {
        const struct lp_recording *recording = &profile->catalog->recording;
        char *path = lp_text_shell_word(recorder->output->path);
        lp_page_print(&report.page, LP_FAINT, "More: limpet report --view heap|peak|cpu|%s%s%sprocesses %s",
                      recording->records_zones ? "zones|" : "", profile->locks.locks.count ? "locks|" : "",
                      recording->records_frames ? "frames|" : "", path);
        fputc('\n', stderr);
        free(path);
    }
    lp_report_deinit(&report);
}

/* A capture that stopped early holds less than the collector saw, and the summary must not differ from its report. */
static bool summarize_file(const struct lp_recorder *recorder) {
    if (!lp_capture_output_unlock(recorder->output))
        return false;
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    struct lp_error *error = lp_loaded_capture_read_file(&capture, recorder->output->path, &recorder->options->symbols);
    bool is_whole = !error && capture.catalog.recording.state == LP_RECORDING_STOPPED;
    if (is_whole)
        print_summary(recorder, &capture.profile);
    lp_error_destroy(error);
    lp_loaded_capture_deinit(&capture);
    return is_whole;
}

static bool is_urgent(const struct lp_catalog *catalog, const struct lp_warning *warning) {
    if (strcmp(warning->code, "not-hooked") == 0)
        return lp_count_hooks(catalog).hooked == 0;
    return warning->process == 0 && strcmp(warning->code, "symbols") != 0;
}

void lp_recorder_tell(const struct lp_recorder *recorder) {
    struct lp_page page = lp_page_for(stderr);
    uint64_t state = recorder->catalog.recording.state;
    if (recorder->summarizes && state == LP_RECORDING_COMPLETE) {
        print_summary(recorder, &recorder->profile);
    } else if (!recorder->summarizes || state != LP_RECORDING_STOPPED || !summarize_file(recorder)) {
        LP_VECTOR_EACH (warning, &recorder->catalog.warnings) {
            if (is_urgent(&recorder->catalog, warning)) {
                fputs("limpet: ", stderr);
                lp_report_warning(&page, warning);
            }
        }
    }
    fflush(stderr);
}

void lp_recorder_deinit(struct lp_recorder *recorder) {
    lp_collector_destroy(recorder->collector);
    lp_planner_deinit(&recorder->planner);
    lp_profile_deinit(&recorder->profile);
    lp_catalog_deinit(&recorder->catalog);
}
