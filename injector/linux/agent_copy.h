/* Puts the agent where a process can read it, in its own root and as its own user. Context: as for injector/attach.h.
 */
#pragma once

#include "injector/attach.h"

/* The path as that process sees it, which the caller frees. A copy lasts as long as the attacher. */
struct lp_error *lp_agent_path_for(struct lp_attacher *attacher, uint32_t tid, char **ret);
