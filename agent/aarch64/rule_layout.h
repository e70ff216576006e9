/* A compact rule on arm64. From the top: the offset in units of 16 bytes, the place of the return address in words, two
 * flags, and the kind. Context: signal-safe. */
#pragma once

#include "agent/unwind/rule.h"

enum {
    LP_RULE_SAVES_FP = 1 << LP_RULE_KIND_BITS, /* just below the return address */
    /* gcc saves registers at the bottom of a frame and clang at the top, so a place counts from the nearer end. */
    LP_RULE_COUNTS_UP = 2 << LP_RULE_KIND_BITS,
    LP_RULE_PLACE_AT = LP_RULE_KIND_BITS + 2,
    LP_RULE_PLACES = 1 << 7,
    LP_RULE_OFFSET_AT = LP_RULE_PLACE_AT + 7,
    LP_RULE_UNIT = 16
};

static inline uintptr_t lp_rule_offset(lp_rule rule) {
    return (uintptr_t)(rule >> LP_RULE_OFFSET_AT) * LP_RULE_UNIT;
}

/* The return address lies `depth` bytes below the CFA. LP_RULE_COMPLEX if an offset does not fit. */
static inline lp_rule lp_rule_make(enum lp_rule_kind kind, uint64_t offset, uint64_t depth, bool saves_fp) {
    bool counts_up = depth <= offset && offset - depth < depth;
    uint64_t place = (counts_up ? offset - depth : depth) / sizeof(uintptr_t), units = offset / LP_RULE_UNIT;
    if (offset % LP_RULE_UNIT || depth % sizeof(uintptr_t) || place >= LP_RULE_PLACES ||
        units >> (LP_RULE_BITS - LP_RULE_OFFSET_AT))
        return LP_RULE_COMPLEX;
    return (lp_rule)(units << LP_RULE_OFFSET_AT | place << LP_RULE_PLACE_AT | (counts_up ? LP_RULE_COUNTS_UP : 0) |
                     (saves_fp ? LP_RULE_SAVES_FP : 0) | kind);
}

/* `base` is the value of the register that the kind names. */
static inline uintptr_t lp_rule_return_slot(lp_rule rule, uintptr_t base) {
    uintptr_t distance = (rule >> LP_RULE_PLACE_AT) % LP_RULE_PLACES * sizeof(uintptr_t);
    return rule & LP_RULE_COUNTS_UP ? base + distance : base + lp_rule_offset(rule) - distance;
}

/* Where the caller's frame pointer is saved, or 0. */
static inline uintptr_t lp_rule_fp_slot(lp_rule rule, uintptr_t base) {
    return rule & LP_RULE_SAVES_FP ? lp_rule_return_slot(rule, base) - sizeof(uintptr_t) : 0;
}
