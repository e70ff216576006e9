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
    /* Both are sequentially consistent, as is the collector's store before it sleeps: either this sees that, or its
     * wait sees the new count. */
    arena->doorbell++;
    if (arena->collector_sleeps)
        lp_os_wake(&arena->doorbell);
}

static uint64_t bit_of(uint32_t index) {
    return (uint64_t)1 << index % 64;
}

static bool claim_index(uint32_t *ret) {
    _Atomic uint64_t *claimed = lp_agent.arena->claimed;
    for (uint32_t word = 0; word * 64 < lp_agent.settings.slot_count; word++) {
        for (uint64_t taken = claimed[word]; ~taken;) {
            *ret = word * 64 + (uint32_t)__builtin_ctzll(~taken);
            if (*ret >= lp_agent.settings.slot_count)
                return false;
            /* An acquire too: the collector has blanked the slot before it cleared the bit. */
            if (atomic_compare_exchange_weak(&claimed[word], &taken, taken | bit_of(*ret)))
                return true;
        }
    }
    return false;
}

struct lp_slot *lp_agent_claim_slot(struct lp_slot *(*map)(uint32_t index)) {
    struct lp_arena *arena = lp_agent.arena;
    uint32_t index;
    if (!claim_index(&index))
        return NULL;
    struct lp_slot *slot = map(index);
    if (!slot) {
        arena->claimed[index / 64] &= ~bit_of(index);
        return NULL;
    }
    slot->image = lp_agent.image;
    /* Each releases what came before: the collector reads the count, then the bit, then the image. */
    arena->announced[index / 64] |= bit_of(index);
    arena->announcements++;
    return slot;
}
