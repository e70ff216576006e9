/* Whether the agent can safely go along into a new program. Where it cannot, it must be taken out of the environment:
 * the loader would complain, or the program would be killed. Context: signal-safe, and safe in a vfork child. */
#pragma once

#include "agent/guest.h"
#include "wire/records.h"

/* `path` may be NULL if it is unknown. A name without a slash is sought on the PATH if `is_searched`. */
enum lp_passage lp_passage_into(const char *path, bool is_searched);
