/* Finds the agent that belongs to this limpet. Context: any thread. */
#pragma once

#include "base/error.h"

/* A path that the loader will take as it is. The caller frees it. */
struct lp_error *lp_agent_path(char **ret);
