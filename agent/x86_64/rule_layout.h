/* A compact rule on x86-64. From the top: the offset in words, how many words below the CFA the caller's frame pointer
 * is saved (0 if it is unchanged; with a sign, since Windows has room for it above), and the kind.
 * Context: signal-safe. */
#pragma once

#include "agent/unwind/rule.h"

enum {
    LP_RULE_FP_BITS = 7,
    LP_RULE_OFFSET_BITS = LP_RULE_BITS - LP_RULE_FP_BITS - LP_RULE_KIND_BITS
};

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

/* Where the caller's frame pointer is saved, or 0. `base` is the value of the register that the kind names. */
static inline uintptr_t lp_rule_fp_slot(lp_rule rule, uintptr_t base) {
    int32_t words = (int32_t)(rule << (32 - LP_RULE_KIND_BITS - LP_RULE_FP_BITS)) >> (32 - LP_RULE_FP_BITS);
    return words ? base + lp_rule_offset(rule) - (uintptr_t)words * sizeof(uintptr_t) : 0;
}

static inline uintptr_t lp_rule_return_slot(lp_rule rule, uintptr_t base) {
    return base + lp_rule_offset(rule) - sizeof(uintptr_t);
}
