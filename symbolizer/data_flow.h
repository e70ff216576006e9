/* What an instruction does to registers and memory. Each processor decodes only the plain integer instructions that
 * small functions are made of; to load capstone for those would take a third of a short recording's time.
 * Context: any thread. */
#pragma once

#include "base/cursor.h"

struct lp_operand {
    enum {
        LP_OPERAND_NONE,
        LP_OPERAND_CONSTANT,
        LP_OPERAND_REGISTER,
        LP_OPERAND_MEMORY,    /* at `value` from the register */
        LP_OPERAND_VARIABLE,  /* at the address `value` */
        LP_OPERAND_ELSEWHERE, /* in memory at any other kind of address */
        LP_OPERAND_ADDRESS,   /* of a variable */
    } kind;
    uint8_t dwarf_register;
    uint64_t value;
};

enum lp_flow_kind {
    LP_FLOW_UNKNOWN,
    LP_FLOW_NOTHING, /* at most the flags change, or a register is saved */
    LP_FLOW_COPY,    /* `to` becomes one of `from`, or their product */
    LP_FLOW_COMPUTE, /* or anything else that is made of them */
    LP_FLOW_BRANCH,  /* these three go to `to`: a constant, or a variable that holds the address */
    LP_FLOW_JUMP,
    LP_FLOW_CALL,
    LP_FLOW_RETURN,
    LP_FLOW_TRAP,
};

struct lp_data_flow {
    enum lp_flow_kind kind;
    struct lp_operand to, from[2];
};

/* Takes one instruction, which is at `address`. Unless it is known, the cursor is of no more use. */
struct lp_data_flow lp_take_data_flow(struct lp_cursor *code, uint64_t address);

static inline struct lp_operand lp_constant_operand(uint64_t value) {
    return (struct lp_operand){LP_OPERAND_CONSTANT, .value = value};
}
