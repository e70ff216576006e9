/* Records where a program crashes. The agent handles a fatal signal only where the program leaves it to its default,
 * and then lets the program die by it, with the same registers in its core. Context: signal-safe. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "agent/guest.h"

/* pre: this is the only thread. */
void lp_crashes_watch(void);

/* Gives the signals back, for a sandbox in which the agent could not pass one on. */
void lp_crashes_stop_watching(void);

bool lp_crashes_are_watched_for(int number);

/* Whether the agent must see the signal first, if the program gives it such an action. */
bool lp_may_end_in_crash(int number, sighandler_t handler, unsigned long flags);

/* The rest are for the signal handler. */

/* For the signals that the agent may handle. */
bool lp_is_fatal_by_default(int number);

/* The process dies once the handler has returned. */
void lp_die_by_signal(const siginfo_t *info, ucontext_t *context);

/* Before a handler of the program's runs, which may yet save it. */
void lp_record_handled_crash(const siginfo_t *info, const ucontext_t *context);
