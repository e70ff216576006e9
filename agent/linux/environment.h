/* The two environment variables that carry the agent into new programs. They normally stay visible, because static
 * programs start children behind any hook's back. Where a program passes an environment without them, they are added
 * with a mark, and the new image takes them out again. */
#pragma once

#include "agent/guest.h"
#include "wire/linux/handshake.h"

/* The program's argv; under musl, one empty word. */
char *const *lp_initial_arguments(void);

/* Reads the collector's address, or starts a collector if there is none. Context: start-up. */
bool lp_environment_find_collector(struct lp_address *ret);

/* The path and the address that new programs are to be given. Context: start-up. */
void lp_environment_set_agent_path(const char *path);
void lp_environment_set_collector(const struct lp_address *address);

/* Leaves the environment as it would be without limpet. Context: wherever unsetenv() would do. */
void lp_environment_hide_agent(void);

/* The rest are signal-safe, and an `environment` may be NULL. */

const char *lp_environment_agent_path(void);

/* The value behind a prefix such as "PATH=", or NULL. */
const char *lp_environment_value(const char *prefix);

/* Whether it has both variables, with the agent ahead of any other library. */
bool lp_environment_has_agent(char *const *environment);

/* What the next two need. */
size_t lp_environment_room(char *const *environment);

/* A copy in `room`, with the two variables at its end: first LD_PRELOAD, then the address. */
char **lp_environment_add_agent(char *const *environment, void *room);

/* A copy in `room` without them. pre: lp_environment_has_agent(). */
char **lp_environment_remove_agent(char *const *environment, void *room);
