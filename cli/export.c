/* `limpet export`. */
#include <unistd.h>

#include "base/os.h"
#include "cli/commands.h"
#include "cli/replay_choices.h"
#include "cli/sheets.h"
#include "profiler/capture/file.h"
#include "profiler/export/csv.h"
#include "profiler/export/folded.h"
#include "profiler/export/perfetto.h"
#include "profiler/export/pprof.h"
#include "profiler/export/puffin.h"

static const struct lp_syntax SYNTAX = {
    .command = "export",
    .operands = "CAPTURE...",
    .purpose = "Writes captures for other tools: stacks as folded or pprof, a table as csv, the\n"
               "timeline as perfetto or puffin, or the whole report as html. The first three\n"
               "have a metric, in which times are nanoseconds.\n\n"
               "FORMAT is folded, csv, pprof, perfetto, puffin or html.\n\n"
               "METRIC is allocations, allocated-bytes, peak-bytes, unfreed-bytes, leaked-bytes,\n"
               "cpu, lock-wait, zone-time or wait-time.",
    .examples = "limpet export --format folded app.limpet | flamegraph.pl > cpu.svg\n"
                "limpet export --format pprof -o app.pb.gz app.limpet\n"
                "limpet export --format csv --metric peak-bytes -o peak.csv app.limpet\n"
                "limpet export --format perfetto -o game.pftrace game.limpet",
};

/* The first three have a metric. */
enum format {
    FOLDED,
    CSV,
    PPROF,
    PERFETTO,
    PUFFIN,
    HTML,
    FORMAT_COUNT
};

static const char *const FORMAT_NAMES[FORMAT_COUNT] = {"folded", "csv", "pprof", "perfetto", "puffin", "html"};

struct job {
    size_t format, measure; /* each is its count while none is chosen */
    bool withholds_source;
    struct lp_output_file output;
    struct lp_loaded_capture capture;
};

static struct lp_error *take_format(void *settings, const char *value) {
    return lp_choose(value, FORMAT_NAMES, FORMAT_COUNT, &((struct job *)settings)->format);
}

static struct lp_error *take_metric(void *settings, const char *value) {
    return lp_choose(value, lp_measure_names, LP_MEASURE_COUNT, &((struct job *)settings)->measure);
}

static const struct lp_option OPTIONS[] = {
    {"format", 0, "FORMAT", "What to write", take_format},
    {"metric", 0, "METRIC", "What to count (cpu if sampled, else allocations)", take_metric},
    {"output", 'o', "FILE", "Write here, not to stdout", LP_FILE(struct job, output.path)},
    {"no-source", 0, NULL, "Put no lines of source into html", LP_FLAG(struct job, withholds_source)},
    {0},
};

static struct lp_error *read_captures(struct job *job) {
    struct lp_error *error = lp_loaded_capture_read(&job->capture);
    for (size_t i = 0; !error && i < job->capture.catalog.warnings.count; i++)
        lp_warn("%s", job->capture.catalog.warnings.items[i].message);
    return error;
}

static void write_folded(struct lp_subject subject, enum lp_measure measure, FILE *out) {
    static const enum lp_metric metrics[] = {LP_METRIC_ALLOCATIONS,   LP_METRIC_ALLOCATED_BYTES, LP_METRIC_PEAK_BYTES,
                                             LP_METRIC_UNFREED_BYTES, LP_METRIC_LEAKED_BYTES,    LP_METRIC_CPU,
                                             LP_METRIC_LOCK_WAIT};
    if (measure == LP_MEASURE_ZONE_TIME)
        lp_export_folded_zones(subject.whole, out);
    else if (measure == LP_MEASURE_WAIT_TIME)
        lp_export_folded_waits(subject.whole, out);
    else
        lp_export_folded(measure < LP_MEASURE_CPU ? subject.memory : subject.whole, metrics[measure], out);
}

static struct lp_error *write_measure(struct job *job, const struct lp_breakdown *breakdown) {
    struct lp_subject subject = {&job->capture.profile, job->capture.shown};
    enum lp_measure measure =
        job->measure < LP_MEASURE_COUNT ? (enum lp_measure)job->measure : lp_usual_measure(subject);
    if (lp_measure_lack(subject, measure))
        return lp_errorf("%s holds no %s%s", lp_loaded_capture_name(&job->capture), lp_measure_lack(subject, measure),
                         job->measure < LP_MEASURE_COUNT ? "" : ", or choose a --metric");
    FILE *out = lp_output_file_open(&job->output);
    if (out && job->format == PPROF)
        lp_export_pprof(subject, breakdown, (enum lp_measure)job->measure, out);
    else if (out)
        (job->format == CSV ? lp_export_csv : write_folded)(subject, measure, out);
    return NULL;
}

static struct lp_error *export_measure(struct job *job) {
    struct lp_breakdown breakdown = {0};
    job->capture.profile.zones.keeps_paths = job->measure == LP_MEASURE_ZONE_TIME;
    if ((job->capture.needs_catalog_first = job->format == PPROF))
        lp_breakdown_init(&breakdown, &job->capture.profile, job->capture.pool, false);
    struct lp_error *error = read_captures(job);
    error = error ? error : write_measure(job, &breakdown);
    lp_breakdown_deinit(&breakdown);
    return error;
}

static struct lp_error *export_perfetto(struct job *job) {
    struct lp_perfetto perfetto;
    lp_perfetto_init(&perfetto, &job->capture.profile, lp_output_file_open, &job->output);
    job->capture.needs_catalog_first = true;
    struct lp_error *error = read_captures(job);
    if (!error)
        lp_perfetto_finish(&perfetto);
    if (!error && !perfetto.has_tried_to_open)
        error = lp_errorf("%s holds nothing for a timeline", lp_loaded_capture_name(&job->capture));
    lp_perfetto_deinit(&perfetto);
    return error;
}

static struct lp_error *export_puffin(struct job *job) {
    struct lp_feed_options options = {job->capture.selection, .symbols = &job->capture.symbols};
    struct lp_puffin_export frames = {&options, lp_output_file_open, &job->output};
    const char *path = job->capture.arguments.operands.items[0];
    int fd;
    if (lp_capture_path_is_stream(path))
        return lp_errorf("%s would have to be read twice; save it as a file", path);
    struct lp_error *error = lp_capture_file_open(path, &fd);
    if (error)
        return error;
    if (!(error = lp_check_replay_choices(&options, fd, path)) && !(error = lp_export_puffin(&frames, fd, path)) &&
        frames.frame_count == 0)
        error = lp_errorf("%s holds no zones%s, and puffin shows nothing else; record it again with --zone", path,
                          lp_period_is_all(&options.selection.period) ? "" : " in that range");
    close(fd);
    return error;
}

static struct lp_error *export(struct job *job) {
    struct lp_error *error = lp_output_file_prepare(&job->output, &job->capture.arguments);
    if (error)
        return error;
    error = job->format == HTML       ? lp_write_page(&job->capture, job->withholds_source, &job->output)
            : job->format == PUFFIN   ? export_puffin(job)
            : job->format == PERFETTO ? export_perfetto(job)
                                      : export_measure(job);
    return lp_output_file_close(&job->output, error);
}

static struct lp_error *check_call(const struct job *job) {
    if (job->format == FORMAT_COUNT)
        return lp_errorf("no format to write; choose one, as in '--format folded'");
    const char *name = FORMAT_NAMES[job->format];
    if (job->format > PPROF && job->measure < LP_MEASURE_COUNT)
        return lp_errorf("%s has no one metric; drop --metric", name);
    if ((job->format == PERFETTO || job->format == PUFFIN) && job->capture.pool)
        return lp_errorf("%s has no one pool; drop --pool", name);
    if (job->capture.pool && job->measure >= LP_MEASURE_CPU && job->measure < LP_MEASURE_COUNT)
        return lp_errorf("%s is no metric of a pool; drop --pool", lp_measure_names[job->measure]);
    if (job->format == PUFFIN && job->capture.arguments.operands.count > 1)
        return lp_errorf("puffin shows one process; name one capture");
    if (job->format >= PPROF && lp_output_is_stdout(&job->output) && lp_os_terminal_width(stdout))
        return lp_errorf("%s is %s, and this is a terminal; name a file with -o", name,
                         job->format == HTML ? "for a browser" : "binary");
    return NULL;
}

int lp_command_export(char **argv) {
    struct job job = {FORMAT_COUNT, LP_MEASURE_COUNT};
    lp_loaded_capture_init(&job.capture);
    struct lp_error *error =
        lp_loaded_capture_parse(&job.capture, &SYNTAX, (struct lp_option_group){OPTIONS, &job}, argv);
    if (!error && !job.capture.arguments.helped)
        error = check_call(&job);
    int status = error || job.capture.arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                                       : lp_exit_with(LP_EXIT_FAILURE, export(&job));
    lp_loaded_capture_deinit(&job.capture);
    return status;
}
