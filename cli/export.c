/* `limpet export`. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/commands.h"
#include "cli/loaded_capture.h"
#include "cli/replay_choices.h"
#include "profiler/capture/file.h"
#include "profiler/export/folded.h"
#include "profiler/export/puffin.h"

static const struct lp_syntax SYNTAX = {
    .command = "export",
    .operands = "CAPTURE",
    .purpose = "Writes a capture for other tools: folded stacks, or zones for puffin. The metrics\n"
               "of stacks are allocations, allocated-bytes, peak-bytes, unfreed-bytes,\n"
               "leaked-bytes, and in nanoseconds cpu, lock-wait, zone-time and wait-time.",
    .examples = "limpet export --format folded app.limpet | flamegraph.pl > cpu.svg\n"
                "limpet export --format folded --metric peak-bytes -o peak.txt app.limpet\n"
                "limpet export --format puffin -o game.puffin game.limpet",
};

static const char *const FORMAT_NAMES[] = {"folded", "puffin"};

enum {
    FOLDED,
    PUFFIN
};

enum {
    ALLOCATIONS,
    LEAKED_BYTES = 4,
    CPU,
    LOCK_WAIT,
    ZONE_TIME,
    WAIT_TIME
};

static const char *const METRIC_NAMES[] = {"allocations",   "allocated-bytes", "peak-bytes",
                                           "unfreed-bytes", "leaked-bytes",    "cpu",
                                           "lock-wait",     "zone-time",       "wait-time"};
static const enum lp_metric METRICS[] = {LP_METRIC_ALLOCATIONS,   LP_METRIC_ALLOCATED_BYTES, LP_METRIC_PEAK_BYTES,
                                         LP_METRIC_UNFREED_BYTES, LP_METRIC_LEAKED_BYTES,    LP_METRIC_CPU,
                                         LP_METRIC_LOCK_WAIT};

struct choices {
    bool has_format, has_metric;
    size_t format, metric;
    const char *output;
};

static struct lp_error *take_format(void *settings, const char *value) {
    struct choices *choices = settings;
    choices->has_format = true;
    return lp_choose(value, FORMAT_NAMES, LP_COUNT(FORMAT_NAMES), &choices->format);
}

static struct lp_error *take_metric(void *settings, const char *value) {
    struct choices *choices = settings;
    choices->has_metric = true;
    return lp_choose(value, METRIC_NAMES, LP_COUNT(METRIC_NAMES), &choices->metric);
}

static struct lp_error *take_output(void *settings, const char *value) {
    ((struct choices *)settings)->output = value;
    return NULL;
}

static const struct lp_option OPTIONS[] = {
    {"format", 0, "folded|puffin", "The format", take_format},
    {"metric", 0, "METRIC", "What to count (cpu if sampled, else allocations)", take_metric},
    {"output", 'o', "FILE", "Write here, not to stdout", take_output},
    {0},
};

static void write_folded(const struct lp_profile *profile, size_t metric, FILE *out) {
    if (metric == ZONE_TIME)
        lp_export_folded_zones(profile, out);
    else if (metric == WAIT_TIME)
        lp_export_folded_waits(profile, out);
    else
        lp_export_folded(profile, METRICS[metric], out);
}

static const char *lack_of_leaks(const struct lp_profile *profile) {
    if (profile->pool)
        return "leaks of a pool, since only the heap is scanned; drop --pool";
    if (!profile->catalog->recording.scans_leaks)
        return "scan for leaks; record it again with --leaks";
    return lp_profile_tells_of_leaks(profile) ? NULL : "scan of some of its processes, and no leak of the others";
}

/* What the capture lacks for this metric, or NULL. */
static const char *lack_of(const struct lp_profile *profile, size_t metric) {
    const struct lp_recording *recording = &profile->catalog->recording;
    switch (metric) {
    case LEAKED_BYTES:
        return lack_of_leaks(profile);
    case CPU:
        return lp_profile_has_cpu(profile) ? NULL : "CPU samples; record it again without --cpu off";
    case LOCK_WAIT:
        return lp_recording_has_locks(recording) ? NULL : "locks; record it again without --locks off";
    case ZONE_TIME:
        return recording->records_zones ? NULL : "zones; record it again with --zone";
    case WAIT_TIME:
        return recording->records_waits ? NULL : "blocking calls; record it again with --waits";
    default:
        return lp_profile_has_heap(profile) ? NULL : "heap; record it again without --heap off";
    }
}

/* It is opened only once there is something to write, so that a failure leaves an old file alone. */
struct output {
    const char *path; /* NULL for stdout */
    FILE *file;
    int error;
};

static FILE *open_output(void *context) {
    struct output *output = context;
    output->file = output->path ? fopen(output->path, "wb") : stdout;
    output->error = output->file ? 0 : errno;
    return output->file;
}

static struct lp_error *close_output(struct output *output) {
    if (output->path && output->file && (ferror(output->file) | fclose(output->file)))
        output->error = errno;
    return output->error
               ? lp_errorf("cannot write %s: %s; choose another file with -o", output->path, strerror(output->error))
               : NULL;
}

static struct lp_error *export_puffin(struct lp_loaded_capture *capture, const char *path, struct output *output) {
    struct lp_feed_options options = {capture->selection, .symbols = &capture->symbols};
    struct lp_puffin_export job = {&options, open_output, output};
    int fd;
    if (lp_capture_path_is_stream(path))
        return lp_errorf("%s would have to be read twice; save it as a file", path);
    struct lp_error *error = lp_capture_file_open(path, &fd);
    if (error)
        return error;
    if (!(error = lp_check_replay_choices(&options, fd, path)) && !(error = lp_export_puffin(&job, fd, path)) &&
        job.frame_count == 0)
        error = lp_errorf("%s holds no zones%s, and puffin shows nothing else; record it again with --zone", path,
                          lp_period_is_all(&options.selection.period) ? "" : " in that range");
    close(fd);
    return error;
}

static struct lp_error *export_folded(struct lp_loaded_capture *capture, const struct choices *choices,
                                      struct output *output) {
    const char *path = capture->arguments.operands.items[0];
    capture->profile.zones.keeps_paths = choices->metric == ZONE_TIME;
    struct lp_error *error = lp_loaded_capture_read(capture);
    if (error)
        return error;
    LP_VECTOR_EACH (warning, &capture->catalog.warnings)
        lp_warn("%s", warning->message);

    size_t usual = lp_profile_has_cpu(&capture->profile) && !capture->pool ? CPU : ALLOCATIONS;
    size_t metric = choices->has_metric ? choices->metric : usual;
    const struct lp_profile *profile = metric < CPU ? capture->shown : &capture->profile;
    if (lack_of(profile, metric))
        return lp_errorf("%s holds no %s", path, lack_of(profile, metric));
    if (open_output(output))
        write_folded(profile, metric, output->file);
    return NULL;
}

static struct lp_error *export(struct lp_loaded_capture *capture, const struct choices *choices) {
    const char *path = capture->arguments.operands.items[0];
    struct output output = {choices->output};
    if (choices->output && lp_os_is_same_file(choices->output, path))
        return lp_errorf("%s is the capture itself; choose another file with -o", choices->output);
    struct lp_error *error =
        choices->format == PUFFIN ? export_puffin(capture, path, &output) : export_folded(capture, choices, &output);
    return error ? error : close_output(&output);
}

static struct lp_error *check_call(const struct lp_loaded_capture *capture, const struct choices *choices) {
    if (!choices->has_format)
        return lp_errorf("no format to write; choose one, as in '--format folded'");
    if (choices->format == PUFFIN && (choices->has_metric || capture->pool))
        return lp_errorf("puffin shows only zones; drop --%s", choices->has_metric ? "metric" : "pool");
    if (choices->format == PUFFIN && !choices->output && lp_os_terminal_width(stdout))
        return lp_errorf("puffin's format is binary, and this is a terminal; name a file with -o");
    return NULL;
}

int lp_command_export(char **argv) {
    struct choices choices = {0};
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    struct lp_error *error =
        lp_loaded_capture_parse(&capture, &SYNTAX, (struct lp_option_group){OPTIONS, &choices}, argv);
    if (!error && !capture.arguments.helped)
        error = check_call(&capture, &choices);
    int status = error || capture.arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                                   : lp_exit_with(LP_EXIT_FAILURE, export(&capture, &choices));
    lp_loaded_capture_deinit(&capture);
    return status;
}
