/* Records where a program crashes. The agent handles a fatal signal only where the program leaves it to its default,
 * and then lets the program die by it, with the same registers in its core. Context: signal-safe. */
#pragma once

#include <signal.h>

#include "agent/guest.h"

/* pre: this is the only thread. */
void lp_crashes_watch(void);

/* Gives the signals back, for a sandbox in which the agent could not pass one on. */
void lp_crashes_stop_watching(void);

bool lp_crashes_are_watched_for(int number);

/* Whether the agent's handler stands in for the default just now. */
bool lp_crash_is_fatal(int number);

/* What to install for the action that the program asks for. It may be `*room`. */
const struct sigaction *lp_crash_action_to_install(int number, const struct sigaction *wanted, struct sigaction *room);

/* Turns an installed action into the one that the program asked for. `before` is what lp_crash_program_action() gave
 * while it was installed. */
void lp_crash_action_to_show(const struct sigaction *before, struct sigaction *installed);
struct sigaction lp_crash_program_action(int number);
