/* The two environment variables that carry the agent into new programs. They normally stay visible, because static
 * programs start children behind any hook's back. Where a program passes an environment without them, they are added
 * with a mark, and the new image takes them out again. */
#pragma once

#include "agent/guest.h"
#include "wire/linux/handshake.h"

/* The program's argv. */
char *const *lp_initial_arguments(void);

/* Reads the collector's address, or starts a collector if there is none. Context: start-up. */
bool lp_environment_find_collector(struct lp_address *ret);

/* Leaves the environment as it would be without limpet. Context: start-up. */
void lp_environment_hide_agent(void);

/* The room that lp_environment_add_agent() needs, or 0 if the environment carries an agent already.
 * Context: signal-safe, as are the rest. `environment` may be NULL. */
size_t lp_environment_room(char *const *environment);

/* A copy in `room`, with the two variables at its end: first LD_PRELOAD, then the address. */
char **lp_environment_add_agent(char *const *environment, void *room);
