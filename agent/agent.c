#include "agent/agent.h"

struct lp_agent lp_agent;

bool lp_agent_is_recording(void) {
    if (lp_agent.phase != LP_PHASE_RECORDING)
        return false;
    if (!lp_agent.arena->closed && !lp_os_collector_died(lp_agent.arena))
        return true;
    lp_agent.phase = LP_PHASE_PASSIVE;
    return false;
}

void lp_agent_ring_doorbell(void) {
    struct lp_arena *arena = lp_agent.arena;
    arena->doorbell++;
    if (arena->collector_sleeps)
        lp_os_wake(&arena->doorbell);
}
