#include "agent/unwind/rule_cache.h"

#include "agent/modules.h"

/* An entry is one word, so that it cannot tear: the address bits that the set's number leaves open, above the rule. */
enum {
    SET_BITS = 14,
    WAYS = 2,
    ADDRESS_BITS = 48
};
_Static_assert(ADDRESS_BITS - SET_BITS + LP_RULE_BITS <= 64, "an entry must fit in a word");

static _Atomic uint64_t sets[1 << SET_BITS][WAYS];

static LP_OUT_OF_LINE lp_rule learn(uintptr_t pc, struct lp_ring *ring, _Atomic uint64_t *set) {
    struct lp_unwind_tables tables;
    if (!lp_module_tables(pc, ring, &tables)) /* not kept: a module may be loaded here later */
        return lp_is_moved_code(pc) ? LP_RULE_COMPLEX : LP_RULE_NO_MODULE;

    lp_rule rule = lp_rule_learn(&tables, pc);
    if (pc >> ADDRESS_BITS == 0) {
        LP_STORE_RELAXED(&set[1], LP_LOAD_RELAXED(&set[0]));
        atomic_store_explicit(&set[0], (uint64_t)pc >> SET_BITS << LP_RULE_BITS | rule, memory_order_release);
    }
    return rule;
}

lp_rule lp_rule_for(uintptr_t pc, struct lp_ring *ring) {
    _Atomic uint64_t *set = sets[(pc ^ pc >> SET_BITS) % LP_COUNT(sets)];
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&set[way], memory_order_acquire);
        if (entry && entry >> LP_RULE_BITS == pc >> SET_BITS)
            return entry & ((1U << LP_RULE_BITS) - 1);
    }
    return learn(pc, ring, set);
}

void lp_rules_forget(void) {
    for (size_t i = 0; i < LP_COUNT(sets); i++)
        for (size_t way = 0; way < WAYS; way++)
            if (LP_LOAD_RELAXED(&sets[i][way])) /* leaves untouched pages untouched */
                LP_STORE_RELAXED(&sets[i][way], 0);
}
