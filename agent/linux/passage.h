/* Whether the agent can safely go along into a new program. Where it cannot, it must be taken out of the environment:
 * the loader would complain, or the program would be killed. Context: signal-safe, and safe in a vfork child. */
#pragma once

#include "agent/linux/exec_target.h"
#include "wire/records.h"

enum lp_passage lp_passage_into(const struct lp_exec_target *target);
