/* `limpet collect PID PROGRAM`, which the agent runs under a bare LD_PRELOAD (agent/linux/bare.c). It answers on
 * descriptor 3 with the collector's address. If it ends without one, the program runs unrecorded. */
#include <fcntl.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/os.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "injector/launch.h"
#include "wire/linux/handshake.h"

static const struct lp_syntax SYNTAX = {.command = "run", .operands = "", .purpose = "", .examples = ""};

static void answer_and_fall_silent(const struct lp_station *station) {
    /* The program's stderr may be a pipe whose reader waits for it to close. */
    fflush(stderr);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    lp_os_write_all(LP_ADDRESS_FD, lp_station_address(station), sizeof(struct lp_address));
    close(LP_ADDRESS_FD);
}

static struct lp_error *record(struct lp_recorder *recorder) {
    struct lp_error *error = lp_recorder_open_output(recorder);
    if (error)
        return error;
    lp_station_watch(recorder->station, recorder->pid);
    if (!(error = lp_recorder_begin(recorder))) {
        answer_and_fall_silent(recorder->station);
        lp_recorder_run(recorder);
    }
    lp_recorder_see_viewers_off(recorder, !error);
    lp_capture_output_close(recorder->output);
    lp_recorder_deinit(recorder);
    return error;
}

static struct lp_error *collect(struct lp_recording_options *options, uint32_t pid, const char *program) {
    struct lp_capture_output output;
    struct lp_recorder recorder = {
        .options = options, .output = &output, .program = program, .pid = pid, .is_loaded = true};
    struct lp_error *error = lp_station_create(options->settings, &recorder.station);
    if (error)
        return error;
    error = record(&recorder);
    lp_station_destroy(recorder.station);
    return error;
}

static struct lp_error *collect_with(char **words, uint32_t pid, const char *program) {
    struct lp_recording_options options;
    struct lp_arguments arguments;
    struct lp_error *error =
        lp_recording_options_parse(&options, &arguments, &SYNTAX, (struct lp_option_group){0}, words);
    if (!error && (arguments.operands.count > 0 || arguments.helped))
        error = lp_errorf(LP_OPTIONS_VARIABLE " takes only the options that 'limpet run --help' lists");
    if (!error)
        error = collect(&options, pid, program);
    lp_arguments_deinit(&arguments);
    lp_recording_options_deinit(&options);
    return error;
}

static int collect_for_agent(char **argv) {
    uint64_t pid;
    if (!argv[0] || !lp_parse_count(argv[0], &pid) || pid > INT32_MAX || fcntl(LP_ADDRESS_FD, F_SETFD, FD_CLOEXEC) != 0)
        return lp_exit_with(LP_EXIT_WRONG_CALL, lp_errorf("'collect' is for the agent; use 'limpet run'"));
    lp_launch_reserve_standard_streams();
    lp_recorder_detach();
    lp_launch_release_descriptors();

    const char *text = getenv(LP_OPTIONS_VARIABLE);
    wordexp_t words;
    struct lp_error *cause;
    if (wordexp(text ? text : "", &words, WRDE_NOCMD) == 0) {
        cause = collect_with(words.we_wordv ? words.we_wordv : (char *[]){NULL}, (uint32_t)pid,
                             argv[1] ? argv[1] : "program");
        wordfree(&words);
    } else {
        cause = lp_errorf("cannot split " LP_OPTIONS_VARIABLE " into words; quote it as for a shell");
    }
    struct lp_error *error = cause ? lp_errorf("%s (the program runs unrecorded)", cause->message) : NULL;
    lp_error_destroy(cause);
    return lp_exit_with(LP_EXIT_FAILURE, error);
}

int (*const lp_own_command)(char **argv) = collect_for_agent;
