/* A compact rule says how to get from a frame to its caller, for one code address. The CFA (canonical frame address)
 * is the caller's stack pointer. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "unwind_tables.h"

enum lp_rule_kind {
    LP_RULE_FROM_SP = 1, /* the CFA is the stack pointer plus the offset */
    LP_RULE_FROM_FP,     /* the CFA is the frame pointer plus the offset */
    LP_RULE_REALIGNED,   /* the CFA is stored at the frame pointer minus the offset */
    LP_RULE_SIGNAL,      /* the stack holds the interrupted registers */
    LP_RULE_OUTERMOST,
    LP_RULE_COMPLEX,   /* the tables say something that only the collector can follow */
    LP_RULE_NO_ENTRY,  /* the module's tables say nothing */
    LP_RULE_GO,        /* the same, in code that Go has compiled */
    LP_RULE_NO_MODULE, /* generated code, or not code at all */
};

/* From the top: the offset in words, how many words below the CFA the caller's frame pointer is saved (0 if it is
 * unchanged; with a sign, since Windows has room for it above), and the kind. Never zero. */
typedef uint32_t lp_rule;

enum {
    LP_RULE_KIND_BITS = 4,
    LP_RULE_FP_BITS = 7,
    LP_RULE_OFFSET_BITS = 19,
    LP_RULE_BITS = LP_RULE_KIND_BITS + LP_RULE_FP_BITS + LP_RULE_OFFSET_BITS,
};

static inline enum lp_rule_kind lp_rule_kind(lp_rule rule) {
    return rule & ((1U << LP_RULE_KIND_BITS) - 1);
}

static inline uintptr_t lp_rule_fp_offset(lp_rule rule) {
    int32_t words = (int32_t)(rule << (32 - LP_RULE_KIND_BITS - LP_RULE_FP_BITS)) >> (32 - LP_RULE_FP_BITS);
    return (uintptr_t)words * sizeof(uintptr_t);
}

static inline uintptr_t lp_rule_offset(lp_rule rule) {
    return (rule >> (LP_RULE_KIND_BITS + LP_RULE_FP_BITS)) * sizeof(uintptr_t);
}

/* LP_RULE_COMPLEX if an offset does not fit. */
static inline lp_rule lp_rule_make(enum lp_rule_kind kind, uint64_t offset, uint64_t fp_offset) {
    const uint64_t fp_range = 1 << LP_RULE_FP_BITS;
    uint64_t words = offset / sizeof(uintptr_t), fp_words = (uint64_t)((int64_t)fp_offset / (int64_t)sizeof(uintptr_t));
    if ((offset | fp_offset) % sizeof(uintptr_t) || words >> LP_RULE_OFFSET_BITS || fp_words + fp_range / 2 >= fp_range)
        return LP_RULE_COMPLEX;
    return (lp_rule)((words << LP_RULE_FP_BITS | fp_words % fp_range) << LP_RULE_KIND_BITS | kind);
}

/* Works the rule out from a module's tables. `pc` was interrupted if it `is_exact`, and is otherwise a return address
 * minus one. No address can be both. */
lp_rule lp_rule_learn(const struct lp_unwind_tables *tables, uintptr_t pc, bool is_exact);
