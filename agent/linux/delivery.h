/* The agent's one signal handler. It starts on the agent's alternate stack, with all signals blocked. Once it has taken
 * its sample or noted a crash, the program's handler runs with the stack and the mask that it would have had.
 * Context: the kernel calls it. */
#pragma once

#include <signal.h>

void lp_on_signal(int number, siginfo_t *info, void *context);
