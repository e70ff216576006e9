/* Starts a program with the agent in it, and stands in for it towards whoever started limpet: signals and job control
 * reach the program as they would have, and limpet ends as it did.
 * Context: the main thread of a process that has no others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/os.h"

struct lp_launch_plan {
    char **command;
    const char *agent_path; /* NULL to run the program without the agent */
    const char *collector_address;
};

struct lp_launch {
    const char *name;
    uint32_t pid;
    int gate; /* to the child, until it has started the program */
    struct lp_child_end end;
    bool was_told_to_end; /* SIGTERM or SIGHUP has come */
};

/* Keeps descriptors 0 to 2 from being reused if they are closed; the program will still find them closed. */
void lp_launch_reserve_standard_streams(void);

/* Makes the process, which waits for one of the next two calls. */
struct lp_error *lp_launch_prepare(struct lp_launch *launch, const struct lp_launch_plan *plan);
void lp_launch_cancel(struct lp_launch *launch);

/* From here on limpet's signals are blocked. On failure, `exit_status` is what env would give. */
struct lp_error *lp_launch_start(struct lp_launch *launch, int *exit_status);

/* Closes what limpet inherited, all but stderr, so that a pipe ends when the program closes it. */
void lp_launch_release_descriptors(void);

/* Passes signals on until the program has ended. */
void lp_launch_attend(struct lp_launch *launch);

/* For a caller with more to do: signals act on it again, but for those that have come so far. */
void lp_launch_stand_down(void);

/* Gives the signal that killed the program, or else its exit status. */
bool lp_launch_was_killed(const struct lp_launch *launch, uint32_t *ret);

/* Returns the program's exit status, or dies by its signal. */
int lp_launch_end_alike(const struct lp_launch *launch);
