/* Evaluates the DWARF expressions of call frame information, in bounded time and space.
 * Ownership: borrows everything for the call. Context: any thread. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolizer/frame_table.h"

struct lp_expression_inputs {
    const struct lp_frame_registers *registers;
    const struct lp_frame_memory *memory;
    const uint64_t *cfa; /* NULL while the CFA itself is being computed */
    uint64_t bias;
};

/* Gives the top of the stack. False if the expression is malformed, or needs a register or word that is missing. */
bool lp_expression_evaluate(const Dwarf_Op *ops, size_t count, const struct lp_expression_inputs *inputs,
                            uint64_t *ret);

/* False if the register's value is not known. */
static inline bool lp_register_value(const struct lp_frame_registers *registers, uint64_t number, uint64_t *ret) {
    if (number >= LP_DWARF_REGISTERS || !(registers->known >> number & 1))
        return false;
    *ret = registers->values[number];
    return true;
}
