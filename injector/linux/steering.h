/* Takes the agent of a held process through the steps of wire/linux/attach.h.
 * Ownership: borrows all that it points to. Context: the tracing thread. */
#pragma once

#include "injector/linux/filters.h"
#include "injector/linux/remote.h"
#include "injector/linux/standing.h"
#include "wire/linux/attach.h"

struct lp_steering {
    struct lp_remote *remote;
    const lp_standings *standings;
    const struct lp_standing *leader; /* takes the steps that are for one thread */
};

/* pre: the leader is at a safe point. */
struct lp_error *lp_steer_load(const struct lp_steering *steering, const char *agent_path);

/* Each of these gives the first answer that is not LP_ANSWER_DONE. pre: the agent is loaded. */
struct lp_error *lp_steer_start(const struct lp_steering *steering, const char *collector_address,
                                const char *agent_path, const lp_filters *filters, enum lp_attach_answer *ret);

/* With `insists`, threads that are in the agent do not keep it from finishing. */
struct lp_error *lp_steer_stop(const struct lp_steering *steering, bool insists, enum lp_attach_answer *ret);
