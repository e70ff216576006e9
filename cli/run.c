/* `limpet run`. */
#include "cli/commands.h"
#include "cli/listening.h"
#include "cli/output_file.h"
#include "cli/supervision.h"

static const struct lp_syntax SYNTAX = {
    .command = "run",
    .operands = "[--] PROGRAM [ARG...]",
    .purpose = "Records the heap and CPU of a program and its descendants, and prints a summary\n"
               "on stderr. Ends as the program did. With --zone-socket, it needs no program.",
    .examples = "limpet run -- ./app --verbose\n"
                "limpet run -o build.limpet --cpu off -- make -j8\n"
                "limpet run --heap off --cpu 10000 -- python3 script.py\n"
                "limpet run --zone 'parse_*' --zone 'libsqlite3:sqlite3_step' -- ./app\n"
                "limpet run --zone 'open_file(string, int) -> int' --min-zone 1ms -- ./app\n"
                "limpet run --tracy --zone 'draw_*' --frame swap_buffers -- ./game\n"
                "limpet run --zone-socket --puffin",
    .ends_at_operand = true,
};

static int record(struct lp_recording_options *options, char **command) {
    if (!command || !command[0])
        return lp_exit_with(LP_EXIT_OWN_FAILURE, lp_record_without_program(options));
    struct lp_supervision supervision = {options, command};
    struct lp_error *error = lp_supervise(&supervision);
    if (error && lp_is_capture(command[0])) {
        lp_error_destroy(error);
        error = lp_errorf("cannot run %s: it is a capture; 'limpet report' reads it", command[0]);
    }
    return error ? lp_exit_with(supervision.failure_status, error) : lp_launch_end_alike(&supervision.launch);
}

int lp_command_run(char **argv) {
    struct lp_recording_options options;
    struct lp_arguments arguments;
    struct lp_error *error =
        lp_recording_options_parse(&options, &arguments, &SYNTAX, (struct lp_option_group){0}, argv);
    if (!error && !arguments.helped && arguments.operands.count == 0 && !options.viewers.serves[LP_SERVICE_ZONE_SOCKET])
        error = lp_errorf("no program to run; name one, as in 'limpet run -- ./app'");
    int status = error || arguments.helped ? lp_exit_with(LP_EXIT_OWN_FAILURE, error)
                                           : record(&options, arguments.operands.items);
    lp_arguments_deinit(&arguments);
    lp_recording_options_deinit(&options);
    return status;
}
