/* What can be told about a program before it runs. Context: any thread. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* As env has them. */
enum {
    LP_EXIT_CANNOT_RUN = 126,
    LP_EXIT_NOT_FOUND = 127
};

/* Where exec would find the program, or NULL. The caller frees it. */
char *lp_program_find(const char *name);

/* The same, or the interpreter if it is a script. */
char *lp_program_binary(const char *name);

bool lp_program_is_executable(const char *path);

/* Says why exec gave this errno value, and what to do. */
struct lp_error *lp_program_failure(const char *name, int exec_error, int *exit_status);

struct lp_program_obstacle {
    const char *code, *reason; /* static; NULL if nothing is in the way. The reason follows the program's name */
    const char *cure;
    bool rejects_agent; /* its loader would complain of the agent, or fail */
};

/* What keeps the agent out of the program, or out of a script's interpreter. */
struct lp_program_obstacle lp_program_obstacle(const char *name);
