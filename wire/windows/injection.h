/* Puts a ticket and the code that loads the agent into another process. The injector does that for the program, and
 * the agent for its children. Context: any thread; allocates nothing in the caller's process. */
#pragma once

#include <stdbool.h>

#include "wire/windows/handshake.h"

struct lp_planted_loader {
    void *code;   /* a thread's routine, or an APC's */
    void *ticket; /* its argument */
};

/* Fills in the ticket's functions, which lie at the same addresses in every process. False sets the last error. */
bool lp_plant_loader(HANDLE process, struct lp_ticket *ticket, struct lp_planted_loader *ret);

/* For a process whose only thread has never run. That thread then loads the agent once the loader has finished with the
 * program's own DLLs, and before the entry point. */
bool lp_inject_at_start(const PROCESS_INFORMATION *child, struct lp_ticket *ticket);

bool lp_process_is_32_bit(HANDLE process);
