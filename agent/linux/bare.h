/* Without a launcher, the agent starts the collector itself. Context: start-up. */
#pragma once

#include "agent/guest.h"
#include "wire/linux/handshake.h"

/* Runs the `limpet` that belongs to the agent at `agent_path`, as a process that is no child of the program's. */
bool lp_bare_start_collector(const char *agent_path, const char *purpose, struct lp_address *ret);
