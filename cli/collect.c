/* `limpet collect PURPOSE PID WORD`, which an agent runs for itself: under a bare LD_PRELOAD, or for Tracy's drop-in.
 * If it ends without an answer, the program runs unrecorded. */
#include "cli/collect.h"

#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/recorder.h"

#define OPTIONS_VARIABLE "LIMPET_OPTIONS"

static const struct lp_syntax SYNTAX = {.command = "run", .operands = "", .purpose = "", .examples = ""};

struct job {
    bool is_for_drop_in;
    uint32_t pid;
    char *program;
    lp_words words;
};

static struct lp_error *answer_and_run(struct lp_recorder *recorder) {
    lp_collect_answer(recorder->station);
    lp_recorder_run(recorder);
    return NULL;
}

/* As Tracy's own client does, and by its variables. */
static void add_drop_in_options(lp_words *words) {
    const char *port = getenv("TRACY_PORT"), *stays = getenv("TRACY_NO_EXIT"), *only_ipv4 = getenv("TRACY_ONLY_IPV4");
    LP_VECTOR_PUSH(words, lp_strdup("--quiet"));
    LP_VECTOR_PUSH(words, port && *port ? lp_format("--tracy=%s", port) : lp_strdup("--tracy"));
    if (stays && *stays == '1')
        LP_VECTOR_PUSH(words, lp_strdup("--wait-viewer"));
    if (only_ipv4 && *only_ipv4 == '1')
        LP_VECTOR_PUSH(words, lp_strdup("--ipv4"));
}

static struct lp_error *collect(const struct job *job) {
    struct lp_recording_options options;
    struct lp_arguments arguments;
    struct lp_error *error =
        lp_recording_options_parse(&options, &arguments, &SYNTAX, (struct lp_option_group){0}, job->words.items);
    if (!error && (arguments.operands.count > 0 || arguments.helped))
        error = lp_errorf(OPTIONS_VARIABLE " takes only the options that 'limpet run --help' lists");
    if (job->is_for_drop_in) {
        lp_recording_options_keep_to_instrumentation(&options);
        options.output = options.has_own_output ? options.output : NULL;
    }
    if (!error)
        error = lp_recorder_record(
            &(struct lp_recorder){&options, .program = job->program, .pid = job->pid, .is_loaded = true},
            answer_and_run);
    lp_arguments_deinit(&arguments);
    lp_recording_options_deinit(&options);
    return error;
}

int lp_command_collect(char **argv) {
    uint64_t pid;
    struct job job = {argv[0] && strcmp(argv[0], LP_FOR_DROP_IN) == 0};
    if (!argv[0] || !argv[1] || !lp_parse_count(argv[1], &pid) || pid > INT32_MAX ||
        !(job.program = lp_collect_set_out(job.pid = (uint32_t)pid, argv[2])))
        return lp_exit_with(LP_EXIT_WRONG_CALL, lp_errorf("'collect' is for the agent; use 'limpet run'"));
    if (job.is_for_drop_in)
        add_drop_in_options(&job.words);
    const char *text = getenv(OPTIONS_VARIABLE);
    bool is_split = lp_collect_split(text ? text : "", &job.words);
    LP_VECTOR_PUSH(&job.words, NULL);
    struct lp_error *cause =
        is_split ? collect(&job) : lp_errorf("cannot split " OPTIONS_VARIABLE " into words; quote it as for a shell");
    struct lp_error *error = cause ? lp_errorf("%s (the program runs unrecorded)", cause->message) : NULL;
    lp_error_destroy(cause);
    LP_VECTOR_EACH (word, &job.words)
        free(*word);
    LP_VECTOR_DEINIT(&job.words);
    free(job.program);
    int status = lp_exit_with(LP_EXIT_FAILURE, error);
    lp_recorder_report(LP_RECORDER_IS_DONE, NULL);
    return status;
}
