/* Picks the command. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "profiler/event/secrets.h"

static const struct command {
    const char *name;
    int (*run)(char **argv);
    const char *purpose;
} COMMANDS[] = {
    {"run", lp_command_run, "Record a program and its descendants, and print a summary"},
    {"attach", lp_command_attach, "Record a running process, and leave it as it was"},
    {"ctl", lp_command_ctl, "Pause, resume or mark a recording in progress"},
    {"report", lp_command_report, "Show where memory and time went"},
    {"view", lp_command_view, "Open the report in a browser, as one HTML file"},
    {"check", lp_command_check, "Fail a build when a test leaks or regresses"},
    {"diff", lp_command_diff, "Show what grew and shrank between two captures"},
    {"export", lp_command_export, "Write a capture's stacks, tables or timeline for other tools"},
    {"serve", lp_command_serve, "Replay a capture to Tracy or puffin"},
    {"functions", lp_command_functions, "List the functions that can be hooked, and why not the rest"},
    {"symbolize", lp_command_symbolize, "Turn a binary's addresses into functions, files and lines"},
    {"doctor", lp_command_doctor, "Say what will and will not work here, and the cure"},
};

static char **own_arguments;

char *const *lp_own_arguments(void) {
    return own_arguments;
}

/* A message may quote a command that was given in the wrong place. */
static void print_line(const char *prefix, const char *message) {
    char *masked = lp_mask_text(message), *printable = lp_text_printable(masked);
    fprintf(stderr, "limpet: %s%s\n", prefix, printable);
    fflush(stderr);
    free(printable);
    free(masked);
}

int lp_exit_with(int status, struct lp_error *error) {
    if (!error)
        return LP_EXIT_OK;
    print_line("", error->message);
    lp_error_destroy(error);
    return status;
}

LP_PRINTF(2, 0) static void print_formatted(const char *prefix, const char *format, va_list arguments) {
    char *message = lp_vformat(format, arguments);
    print_line(prefix, message);
    free(message);
}

void lp_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_formatted("warning: ", format, arguments);
    va_end(arguments);
}

void lp_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_formatted("", format, arguments);
    va_end(arguments);
}

static void print_help(FILE *out) {
    fputs("Usage: limpet COMMAND [ARG...]\n\n"
          "Profiles the heap and CPU of a program as it is: no rebuild, no frame pointers.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < LP_COUNT(COMMANDS); i++)
        fprintf(out, "  %-11s %s\n", COMMANDS[i].name, COMMANDS[i].purpose);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; 'limpet COMMAND --help' shows a command's\n"
          "      --version  Show the version\n\n"
          "Environment:\n"
          "  LIMPET_CACHE    The folder in which names are cached, or off\n"
          "  LIMPET_OPTIONS  Options of 'limpet run', where the agent starts by itself\n"
          "  NO_COLOR        Turns colour off\n\n"
          "Examples:\n"
          "  limpet run -o app.limpet -- ./app --verbose\n"
          "  limpet report --view peak app.limpet\n",
          out);
}

static struct lp_error *unknown_command(const char *word) {
    const char *names[LP_COUNT(COMMANDS) + 2] = {"--help", "--version"};
    size_t count = 2;
    for (size_t i = 0; i < LP_COUNT(COMMANDS); i++)
        names[count++] = COMMANDS[i].name;
    const char *nearest = lp_nearest_choice(word, names, count);
    if (nearest)
        return lp_errorf("unknown command '%s'; did you mean '%s'?", word, nearest);
    if (word[0] == '-')
        return lp_errorf("expected a command before '%s'; 'limpet --help' lists the commands", word);
    return lp_errorf("unknown command '%s'; to profile a program, use 'limpet run -- %s'", word, word);
}

static int run_command(const char *name, char **argv) {
    for (size_t i = 0; i < LP_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return COMMANDS[i].run(argv);
    if (strcmp(name, "collect") == 0)
        return lp_command_collect(argv);
    return lp_exit_with(LP_EXIT_WRONG_CALL, unknown_command(name));
}

static int dispatch(char **argv) {
    if (!argv[0]) {
        print_help(stderr);
        return LP_EXIT_WRONG_CALL;
    }
    if (strcmp(argv[0], "help") == 0 && argv[1])
        return run_command(argv[1], (char *[]){"--help", NULL});
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 || strcmp(argv[0], "help") == 0) {
        print_help(stdout);
        return LP_EXIT_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("limpet " LP_VERSION);
        return LP_EXIT_OK;
    }
    return run_command(argv[0], argv + 1);
}

int main(int argc, char **argv) {
    own_arguments = lp_os_start(argv) + (argc > 0);
    int status = dispatch(own_arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    const char *reason = strerror(errno);
    return lp_os_reader_has_left(stdout)
               ? LP_EXIT_FAILURE
               : lp_exit_with(LP_EXIT_FAILURE, lp_errorf("cannot write the output: %s", reason));
}
