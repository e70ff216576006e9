/* Puts the agent in place of a shared Tracy client. That library stays loaded, but its C API leads to the agent, and
 * its constructors are held back, so that it starts no thread and takes no port. Tracy.hpp reaches into the client's
 * own queues, so a process that uses it keeps its client, and a later library that does wakes it. Context: the loader
 * is about to run the module's constructors. */
#pragma once

#include "agent/linux/module.h"
#include "agent/ring.h"

/* pre: the thread is on a visit. */
void lp_tracy_client_replace(const struct lp_module *newcomer, struct lp_ring *ring);

/* pre: it is not, since this runs the program's code. */
void lp_tracy_client_wake_for(const struct lp_module *newcomer);
