/* Takes the agent of a held process through the steps of wire/linux/attach.h.
 * Ownership: borrows all that it points to. Context: the tracing thread. */
#pragma once

#include "injector/linux/filters.h"
#include "injector/linux/positions.h"
#include "injector/linux/remote.h"
#include "wire/linux/attach.h"

struct lp_crew {
    struct lp_remote *remote;
    const lp_positions *positions;
    const struct lp_position *leader; /* takes the steps that are for one thread */
};

/* pre: the leader is at a safe point. */
struct lp_error *lp_agent_load(const struct lp_crew *crew, const char *agent_path);

/* Each of these gives the first answer that is not LP_ANSWER_DONE. pre: the agent is loaded. */
struct lp_error *lp_agent_start(const struct lp_crew *crew, const char *collector_address, const char *agent_path,
                                const lp_filters *filters, enum lp_attach_answer *ret);

/* With `insists`, threads that are in the agent do not keep it from finishing. */
struct lp_error *lp_agent_stop(const struct lp_crew *crew, bool insists, enum lp_attach_answer *ret);
