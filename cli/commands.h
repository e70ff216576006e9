/* The commands of `limpet`, a file each. A command gets the NULL-terminated words after its name, and returns the exit
 * status. Context: the main thread. */
#pragma once

#include "base/error.h"

enum lp_exit_status {
    LP_EXIT_OK = 0,
    LP_EXIT_FAILURE = 1,
    LP_EXIT_WRONG_CALL = 2,
    LP_EXIT_OWN_FAILURE = 125, /* for `run`, whose other statuses are the program's */
};

int lp_command_run(char **argv);
int lp_command_attach(char **argv);
int lp_command_ctl(char **argv);
int lp_command_report(char **argv);
int lp_command_check(char **argv);
int lp_command_diff(char **argv);
int lp_command_export(char **argv);
int lp_command_view(char **argv);
int lp_command_serve(char **argv);
int lp_command_functions(char **argv);
int lp_command_symbolize(char **argv);
int lp_command_doctor(char **argv);

/* Not for people: an agent starts it for itself. */
int lp_command_collect(char **argv);

/* All the words after "limpet", up to a NULL. Borrowed. */
char *const *lp_own_arguments(void);

/* Prints the error as one line on stderr, destroys it, and returns `status`. With no error it returns LP_EXIT_OK. */
int lp_exit_with(int status, struct lp_error *error);

/* Prints "limpet: warning: " and one line on stderr. */
LP_PRINTF(1, 2) void lp_warn(const char *format, ...);

/* The same without "warning: ". Any thread may call these two. */
LP_PRINTF(1, 2) void lp_say(const char *format, ...);
