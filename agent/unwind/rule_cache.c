#include "agent/unwind/rule_cache.h"

#include "agent/agent.h"
#include "agent/modules.h"

/* An entry is one word, so that it cannot tear: the address bits that the set's number leaves open, above the rule. */
enum {
    SET_BITS = 14,
    WAYS = 2,
    ADDRESS_BITS = 48
};
_Static_assert(ADDRESS_BITS - SET_BITS + LP_RULE_BITS <= 64, "an entry must fit in a word");

static _Atomic uint64_t sets[1 << SET_BITS][WAYS];

static _Atomic uint64_t *set_of(uintptr_t pc) {
    return sets[(pc ^ pc >> SET_BITS) % LP_COUNT(sets)];
}

static LP_OUT_OF_LINE lp_rule learn(uintptr_t pc, bool is_exact, struct lp_ring *ring) {
    _Atomic uint64_t *set = set_of(pc);
    struct lp_unwind_tables tables;
    if (!lp_module_tables(pc, ring, &tables)) /* not kept: a module may be loaded here later */
        return lp_is_moved_code(pc) ? LP_RULE_COMPLEX : LP_RULE_NO_MODULE;

    lp_rule rule = lp_rule_learn(&tables, pc, is_exact);
    if (pc >> ADDRESS_BITS == 0) {
        /* Whoever finds a rule relies on its module having been announced, so each store is a release. */
        atomic_store_explicit(&set[1], atomic_load_explicit(&set[0], memory_order_acquire), memory_order_release);
        atomic_store_explicit(&set[0], (uint64_t)pc >> SET_BITS << LP_RULE_BITS | rule, memory_order_release);
    }
    return rule;
}

lp_rule lp_rule_if_known(uintptr_t pc) {
    _Atomic uint64_t *set = set_of(pc);
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&set[way], memory_order_acquire);
        if (entry && entry >> LP_RULE_BITS == pc >> SET_BITS)
            return entry & ((1U << LP_RULE_BITS) - 1);
    }
    return 0;
}

lp_rule lp_rule_for(uintptr_t pc, bool is_exact, struct lp_ring *ring) {
    lp_rule rule = lp_rule_if_known(pc);
    return LP_LIKELY(rule) ? rule : learn(pc, is_exact, ring);
}

void lp_forget_code(void) {
    for (size_t i = 0; i < LP_COUNT(sets); i++)
        for (size_t way = 0; way < WAYS; way++)
            if (LP_LOAD_RELAXED(&sets[i][way])) /* leaves untouched pages untouched */
                LP_STORE_RELAXED(&sets[i][way], 0);
    lp_agent.code_epoch++;
}
