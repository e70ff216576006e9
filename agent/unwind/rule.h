/* A compact rule says how to get from a frame to its caller, for one code address. The CFA (canonical frame address)
 * is the caller's stack pointer. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "unwind_tables.h"

enum lp_rule_kind {
    LP_RULE_FROM_SP = 1, /* the CFA is the stack pointer plus the offset */
    LP_RULE_FROM_FP,     /* the CFA is the frame pointer plus the offset */
    LP_RULE_REALIGNED,   /* the CFA is stored at the frame pointer minus the offset */
    LP_RULE_LEAF,        /* as the first, with the return address still in the link register */
    LP_RULE_SIGNAL,      /* the stack holds the interrupted registers */
    LP_RULE_OUTERMOST,
    LP_RULE_COMPLEX,   /* the tables say something that only the collector can follow */
    LP_RULE_NO_ENTRY,  /* the module's tables say nothing */
    LP_RULE_GO,        /* the same, in code that Go has compiled */
    LP_RULE_NO_MODULE, /* generated code, or not code at all */
};

/* The kind is at the bottom, and rule_layout.h has the rest. Never zero. */
typedef uint32_t lp_rule;

enum {
    LP_RULE_KIND_BITS = 4,
    LP_RULE_BITS = 30
};

static inline enum lp_rule_kind lp_rule_kind(lp_rule rule) {
    return rule & ((1U << LP_RULE_KIND_BITS) - 1);
}

/* Works the rule out from a module's tables. `pc` was interrupted if it `is_exact`, and is otherwise a return address
 * minus one. No address can be both. */
lp_rule lp_rule_learn(const struct lp_unwind_tables *tables, uintptr_t pc, bool is_exact);
