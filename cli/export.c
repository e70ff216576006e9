/* `limpet export`. */
#include <errno.h>
#include <string.h>

#include "base/os.h"
#include "cli/commands.h"
#include "cli/loaded_capture.h"
#include "profiler/export/folded.h"

static const struct lp_syntax SYNTAX = {
    .command = "export",
    .operands = "CAPTURE",
    .purpose = "Writes a capture's stacks for other tools. The metrics are allocations,\n"
               "allocated-bytes, peak-bytes, unfreed-bytes, leaked-bytes, and in nanoseconds cpu,\n"
               "lock-wait, zone-time and wait-time.",
    .examples = "limpet export --format folded app.limpet | flamegraph.pl > cpu.svg\n"
                "limpet export --format folded --metric peak-bytes -o peak.txt app.limpet",
};

static const char *const FORMAT_NAMES[] = {"folded"};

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
    {"format", 0, "folded", "The format", take_format},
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
        return recording->locks ? NULL : "locks; record it again without --locks off";
    case ZONE_TIME:
        return recording->records_zones ? NULL : "zones; record it again with --zone";
    case WAIT_TIME:
        return recording->records_waits ? NULL : "blocking calls; record it again with --waits";
    default:
        return lp_profile_has_heap(profile) ? NULL : "heap; record it again without --heap off";
    }
}

static struct lp_error *write_file(const struct lp_profile *profile, size_t metric, const char *path) {
    FILE *out = fopen(path, "wb");
    if (out) {
        write_folded(profile, metric, out);
        bool has_failed = ferror(out);
        if (fclose(out) == 0 && !has_failed)
            return NULL;
    }
    return lp_errorf("cannot write %s: %s; choose another file with -o", path, strerror(errno));
}

static struct lp_error *export(struct lp_loaded_capture *capture, const struct choices *choices) {
    const char *path = capture->arguments.operands.items[0];
    if (choices->output && lp_os_is_same_file(choices->output, path))
        return lp_errorf("%s is the capture itself; choose another file with -o", choices->output);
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
    if (choices->output)
        return write_file(profile, metric, choices->output);
    write_folded(profile, metric, stdout);
    return NULL;
}

int lp_command_export(char **argv) {
    struct choices choices = {0};
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    struct lp_error *error =
        lp_loaded_capture_parse(&capture, &SYNTAX, (struct lp_option_group){OPTIONS, &choices}, argv);
    if (!error && !capture.arguments.helped && !choices.has_format)
        error = lp_errorf("no format to write; choose one, as in '--format folded'");
    int status = error || capture.arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                                   : lp_exit_with(LP_EXIT_FAILURE, export(&capture, &choices));
    lp_loaded_capture_deinit(&capture);
    return status;
}
