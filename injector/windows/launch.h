/* How a program is started on Windows. Of injector/launch.h, only what tells of its end applies.
 * Context: the main thread. */
#pragma once

#include "injector/launch.h"
#include "injector/windows/ticket.h"

struct lp_suspended_program {
    PROCESS_INFORMATION child;
    char *path;
};

/* Makes the process, which has run nothing and waits for one of the next two calls. A program that cannot take the
 * agent goes without. On failure, `exit_status` is what env would give. */
struct lp_error *lp_suspended_program_init(struct lp_suspended_program *program, char **command,
                                           const char *collector_address, int *exit_status);
void lp_suspended_program_resume(const struct lp_suspended_program *program);
void lp_suspended_program_cancel(const struct lp_suspended_program *program);

/* Waits for its end, and gives its status. */
uint32_t lp_suspended_program_deinit(struct lp_suspended_program *program);
