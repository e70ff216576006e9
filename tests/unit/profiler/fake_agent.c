/* What agent/ring.c needs from the rest of the agent, without a collector process. */
#include <sched.h>

#include "agent/agent.h"

struct lp_agent lp_agent = {.clock = LP_CLOCK_SYSTEM};

bool lp_agent_is_recording(void) {
    return true;
}

void lp_agent_ring_doorbell(void) {
}

void lp_os_wait(_Atomic uint32_t *word, uint32_t seen) {
    if (*word == seen)
        sched_yield();
}
