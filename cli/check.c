/* `limpet check`. A program is recorded first, and then judged by its capture like any other. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "cli/supervision.h"
#include "profiler/capture/file.h"
#include "profiler/capture/reader.h"
#include "profiler/capture/several.h"
#include "profiler/check/accounts.h"
#include "profiler/event/secrets.h"
#include "profiler/report/verdict_report.h"
#include "profiler/symbols/resolver.h"

struct check {
    struct lp_check_options options;
    struct lp_supervision supervision;
    struct lp_catalog catalog;
    struct lp_suite suite;
    lp_chosen_tools chosen_tools;
    struct lp_verdict verdict;
    bool has_names;
};

static bool runs_program(const struct check *check) {
    return check->options.arguments.follow_dashes;
}

static const char *subject_of(const struct check *check) {
    return check->options.arguments.operands.items[0];
}

/* A capture that has just been recorded is private. */
static struct lp_originals captures_of(const struct check *check) {
    const struct lp_arguments *arguments = &check->options.arguments;
    return (struct lp_originals){arguments->operands.items, runs_program(check) ? 0 : arguments->operands.count};
}

static void begin_afresh(struct check *check) {
    lp_suite_deinit(&check->suite);
    lp_catalog_deinit(&check->catalog);
    lp_catalog_init(&check->catalog);
    lp_suite_init(&check->suite, &check->catalog, &check->options.selection);
    if (runs_program(check)) {
        check->suite.command.words = (const char *const *)check->options.arguments.operands.items;
        check->suite.command.count = check->options.arguments.operands.count;
    }
}

/* `fd` is -1 for several captures. */
static struct lp_error *read_once(struct check *check, int fd) {
    begin_afresh(check);
    check->suite.chosen_tools = &check->chosen_tools;
    struct lp_accounts accounts;
    struct lp_outlet outlet = {0};
    lp_accounts_init(&accounts, &check->suite, &check->options.gates);
    lp_outlet_add_sink(&outlet, &accounts.sink);
    const struct lp_arguments *arguments = &check->options.arguments;
    struct lp_error *error =
        fd < 0 ? lp_captures_read(arguments->operands.items, arguments->operands.count,
                                  &check->options.recording.symbols, &check->catalog, &outlet)
               : lp_capture_read(fd, runs_program(check) ? "the capture" : subject_of(check), &check->catalog, &outlet);
    lp_accounts_deinit(&accounts);
    lp_suite_finish(&check->suite);
    return error;
}

/* The system's debug files take longer to read than a short test takes to run, and a test that passes needs none. */
static void find_names(void *context) {
    struct check *check = context;
    if (check->has_names)
        return;
    check->has_names = true;
    lp_resolve_missing(&check->catalog, &check->options.recording.symbols);
    if (check->options.recording.symbols.no_inline)
        lp_catalog_drop_inlined(&check->catalog);
}

/* Closes `fd`. */
static struct lp_error *read_suite(struct check *check, int fd) {
    struct lp_error *error = read_once(check, fd);
    if (!error && lp_suite_last_resorts(&check->suite, &check->chosen_tools) && (fd < 0 || lseek(fd, 0, SEEK_SET) == 0))
        error = read_once(check, fd);
    if (fd >= 0)
        close(fd);
    return error;
}

static struct lp_error *read_capture(struct check *check) {
    int fd = -1;
    struct lp_error *error =
        check->options.arguments.operands.count == 1 ? lp_capture_file_open(subject_of(check), &fd) : NULL;
    error = error ? error : read_suite(check, fd);
    const struct lp_process *root = &check->catalog.processes.items[lp_root_process(&check->catalog)];
    check->verdict.program = (struct lp_process){.ending = root->ending, .code = root->code, .part = root->part};
    struct lp_error *advice = error ? lp_check_ask_for_dashes(subject_of(check)) : NULL;
    if (advice)
        lp_error_destroy(error);
    return advice ? advice : error;
}

static struct lp_error *run_program(struct check *check) {
    struct lp_supervision *supervision = &check->supervision;
    *supervision = (struct lp_supervision){&check->options.recording, check->options.arguments.operands.items, true};
    struct lp_error *error = lp_supervise(supervision);
    if (error)
        return error;
    bool was_killed = lp_launch_was_killed(&supervision->launch, &check->verdict.program.code);
    check->verdict.program.ending = was_killed ? LP_ENDING_SIGNAL : LP_ENDING_EXIT;
    return supervision->capture < 0 ? lp_errorf("the capture is gone; choose a file that the program leaves alone")
                                    : read_suite(check, supervision->capture);
}

/* A run of one test leaves the baseline's other tests alone. */
static bool is_one_test(const struct check *check) {
    return check->options.is_wrapper || check->suite.members.items[lp_root_process(&check->catalog)].test;
}

static void save_baseline(struct check *check) {
    const struct lp_check_options *options = &check->options;
    struct lp_verdict *verdict = &check->verdict;
    const char *path = options->new_baseline_path;
    bool is_own_yardstick = options->baseline_path && lp_os_is_same_file(path, options->baseline_path);
    const char *obstacle = lp_verdict_program_failed(verdict) ? "the program failed"
                           : lp_verdict_has_doubts(verdict)   ? "data is missing"
                           : is_own_yardstick && lp_verdict_outcome(verdict) == LP_FAILED
                               ? "the next run would pass by it; to accept these figures, drop --baseline"
                               : NULL;
    if (!obstacle)
        find_names(check);
    struct lp_baseline_update update = {path, captures_of(check), is_one_test(check),
                                        check->catalog.recording.scans_leaks ? &verdict->losses : NULL,
                                        options->gates.allows_unscanned};
    struct lp_error *error = obstacle ? NULL : lp_baseline_save(&check->suite, &update);
    if (error)
        lp_texts_add(&verdict->doubts, "%s", error->message);
    else if (obstacle)
        lp_texts_add(&verdict->notes, "the baseline %s is not saved, since %s", path, obstacle);
    else
        lp_texts_add(&verdict->notes, "the baseline is saved in %s", path);
    if (!error && update.may_replace_other_test) {
        check->options.recording.is_quiet = false;
        lp_texts_add(&verdict->notes, "the entry that was replaced had other figures; tests that differ only in a "
                                      "secret share one entry, so give each another argument of its own");
    }
    lp_error_destroy(error);
}

/* That file is the runner's to read, and other commands of the step may have written to it. */
static bool is_github_summary(const char *path) {
    const char *summary = getenv("GITHUB_STEP_SUMMARY");
    return summary && lp_os_is_same_file(path, summary);
}

static bool write_form(struct check *check, enum lp_verdict_form form) {
    static void (*const writers[])(struct lp_verdict *, FILE *) = {[LP_FORM_JSON] = lp_verdict_json,
                                                                   [LP_FORM_JUNIT] = lp_verdict_junit,
                                                                   [LP_FORM_MARKDOWN] = lp_verdict_markdown,
                                                                   [LP_FORM_SARIF] = lp_verdict_sarif};
    const char *pattern = check->options.outputs[form];
    char *path = lp_output_path(pattern, subject_of(check), (uint32_t)check->catalog.recording.root_pid);
    struct lp_output_file output = {path, captures_of(check)};
    FILE *out = is_github_summary(path) ? fopen(path, "a") : lp_output_file_open(&output);
    if (out)
        writers[form](&check->verdict, out);
    bool is_written = out && fflush(out) == 0 && !ferror(out);
    if (!is_written)
        lp_say("cannot write %s: %s", out == stdout ? "the verdict" : path, strerror(errno));
    if (out && out != stdout)
        fclose(out);
    clearerr(stdout);
    free(path);
    return is_written;
}

/* False if a form could not be written. A program's stdout stays its own, for a harness may be reading it. */
static bool give_verdict(struct check *check) {
    bool stdout_is_taken = runs_program(check), is_written = true;
    for (enum lp_verdict_form form = 0; form < LP_FORM_COUNT; form++) {
        const char *pattern = check->options.outputs[form];
        is_written &= !pattern || write_form(check, form);
        stdout_is_taken |= pattern && strcmp(pattern, "-") == 0;
    }
    bool has_new_test = false;
    LP_VECTOR_EACH (result, &check->verdict.results)
        has_new_test |= result->is_new;
    if (!check->options.recording.is_quiet || has_new_test || check->verdict.has_urgent_note ||
        lp_verdict_outcome(&check->verdict) != LP_PASSED)
        lp_verdict_text(&check->verdict, stdout_is_taken ? stderr : stdout);
    fflush(stderr);
    return is_written;
}

static int judge(struct check *check) {
    struct lp_check_options *options = &check->options;
    struct lp_verdict *verdict = &check->verdict;
    *verdict = (struct lp_verdict){&check->suite,
                                   &options->gates,
                                   &options->baseline,
                                   options->is_wrapper,
                                   options->new_baseline_path != NULL,
                                   .names = {find_names, check}};
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    begin_afresh(check);
    struct lp_error *error = runs_program(check) ? run_program(check) : read_capture(check);
    char *failure = error ? lp_mask_text(error->message) : NULL;
    if (failure)
        lp_texts_add(&verdict->doubts, "%s", failure);
    else
        lp_verdict_reach(verdict);
    free(failure);
    lp_error_destroy(error);
    if (options->new_baseline_path)
        save_baseline(check);
    bool is_written = give_verdict(check);
    /* A harness reads more into a status: that a test was skipped, for one. */
    if (options->is_wrapper && runs_program(check) && lp_verdict_program_failed(verdict))
        return lp_launch_end_alike(&check->supervision.launch);
    return is_written ? (int)lp_verdict_outcome(verdict) : LP_UNDECIDED;
}

int lp_command_check(char **argv) {
    struct check check = {0};
    struct lp_error *error = lp_check_options_init(&check.options, argv);
    int status = error || check.options.arguments.helped ? lp_exit_with(LP_UNDECIDED, error) : judge(&check);
    lp_verdict_deinit(&check.verdict);
    lp_suite_deinit(&check.suite);
    LP_VECTOR_DEINIT(&check.chosen_tools);
    lp_catalog_deinit(&check.catalog);
    lp_check_options_deinit(&check.options);
    return status;
}
