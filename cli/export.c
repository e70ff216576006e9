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
               "allocated-bytes, peak-bytes, unfreed-bytes, and cpu in nanoseconds.",
    .examples = "limpet export --format folded app.limpet | flamegraph.pl > cpu.svg\n"
                "limpet export --format folded --metric peak-bytes -o peak.txt app.limpet",
};

static const char *const FORMAT_NAMES[] = {"folded"};
static const char *const METRIC_NAMES[] = {"allocations", "allocated-bytes", "peak-bytes", "unfreed-bytes", "cpu"};
static const enum lp_metric METRICS[LP_COUNT(METRIC_NAMES)] = {
    LP_METRIC_ALLOCATIONS, LP_METRIC_ALLOCATED_BYTES, LP_METRIC_PEAK_BYTES, LP_METRIC_UNFREED_BYTES, LP_METRIC_CPU};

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

static struct lp_error *write_file(const struct lp_profile *profile, enum lp_metric metric, const char *path) {
    FILE *out = fopen(path, "wb");
    if (out) {
        lp_export_folded(profile, metric, out);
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
    struct lp_error *error = lp_loaded_capture_read(capture);
    if (error)
        return error;
    LP_VECTOR_EACH (warning, &capture->catalog.warnings)
        lp_warn("%s", warning->message);

    const struct lp_profile *profile = &capture->profile;
    enum lp_metric usual = lp_profile_has_cpu(profile) ? LP_METRIC_CPU : LP_METRIC_ALLOCATIONS;
    enum lp_metric metric = choices->has_metric ? METRICS[choices->metric] : usual;
    if (metric == LP_METRIC_CPU && !lp_profile_has_cpu(profile))
        return lp_errorf("%s holds no CPU samples; record it again without --cpu off", path);
    if (metric != LP_METRIC_CPU && !lp_profile_has_heap(profile))
        return lp_errorf("%s holds no heap; record it again without --heap off", path);
    if (choices->output)
        return write_file(profile, metric, choices->output);
    lp_export_folded(profile, metric, stdout);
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
