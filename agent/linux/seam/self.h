/* Where a thread finds what the agent keeps for it. Context: signal-safe. */
#pragma once

#include "agent/guest.h"

#define LP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern LP_INTERNAL LP_THREAD_LOCAL struct lp_thread_self lp_self;
