/* Runs a function's call frame instructions up to one address, for the few registers that a walk follows.
 * Context: signal-safe; uses a few hundred bytes of stack. */
#pragma once

#include "agent/unwind/eh_frame.h"

enum lp_cfi_place {
    LP_CFI_UNCHANGED,
    LP_CFI_UNDEFINED,
    LP_CFI_AT_OFFSET,    /* saved at the canonical frame address (CFA) plus `offset` */
    LP_CFI_AT_FP_OFFSET, /* saved at the frame pointer plus `offset` */
    LP_CFI_ELSEWHERE,
};

struct lp_cfi_register {
    enum lp_cfi_place place;
    int32_t offset;
};

enum {
    LP_CFI_FP,
    LP_CFI_SP,
    LP_CFI_RETURN_ADDRESS,
    LP_CFI_FOLLOWED
};

struct lp_cfi_row {
    struct lp_range cfa_expression; /* if this is empty, the CFA is the register plus the offset */
    uint64_t cfa_register, cfa_offset;
    struct lp_cfi_register registers[LP_CFI_FOLLOWED];
    int32_t lowest_save, highest_save; /* the offsets from the CFA between which registers have been saved */
};

/* False if the instructions are damaged, or unknown to this reader. */
bool lp_cfi_row_at(const struct lp_frame_entry *entry, uintptr_t pc, struct lp_cfi_row *ret);

/* The DWARF operation that pushes register 0 plus an offset; those for the other registers follow it. */
enum {
    LP_DWARF_OP_BREG0 = 0x70
};
