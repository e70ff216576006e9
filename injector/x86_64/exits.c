/* Where x86-64 code leaves its function (injector/hooks/tail_calls.h). */
#include "injector/hooks/tail_calls.h"
#include "injector/x86_64/decoder.h"

enum {
    ADD_TO_OPERAND = 0x01,
    ADD_TO_REGISTER = 0x03,
    GROUP_5 = 0xff, /* which has the indirect calls and jumps */
    REX_B = 1,
    REX_R = 4,
    NO_REGISTER = 16
};

/* One that the ModRM byte names, in its middle field or its last; NO_REGISTER if the last names memory. */
static unsigned register_of(const struct lp_instruction *instruction, bool is_in_middle) {
    const uint8_t *opcode = instruction->bytes + instruction->opcode_at;
    unsigned rex = instruction->opcode_at && (opcode[-1] & 0xf0) == 0x40 ? opcode[-1] : 0;
    if (opcode[1] < 0xc0)
        return NO_REGISTER;
    return is_in_middle ? (opcode[1] >> 3 & 7U) | (rex & REX_R ? 8 : 0) : (opcode[1] & 7U) | (rex & REX_B ? 8 : 0);
}

/* A switch adds an offset from a table to the table's address, or indexes a table at a fixed address. */
static bool is_switch(const struct lp_instruction *jump, unsigned sums) {
    const uint8_t *opcode = jump->bytes + jump->opcode_at;
    return sums >> register_of(jump, false) & 1 || (opcode[1] == 0x24 && (opcode[2] & 0xc7) == 0xc5);
}

lp_exits lp_find_exits(const struct lp_machine_code *code, const struct lp_range *function) {
    lp_exits exits = {0};
    struct lp_decoder decoder;
    lp_decoder_init(&decoder, code);
    unsigned sums = 0; /* a bit for each register that another was added to, since the last branch */
    for (uint64_t at = function->start; at < function->end;) {
        struct lp_instruction each = lp_decode(&decoder, at);
        uint8_t opcode = each.size ? each.bytes[each.opcode_at] : 0;
        bool is_direct_jump = each.kind == LP_INSTRUCTION_JUMP || each.kind == LP_INSTRUCTION_BRANCH;
        bool is_indirect_jump = each.kind == LP_INSTRUCTION_LAST && opcode == GROUP_5;
        bool is_indirect_call = opcode == GROUP_5 && (each.bytes[each.opcode_at + 1] >> 3 & 7) == 2;
        if (each.kind == LP_INSTRUCTION_CALL || (is_direct_jump && !lp_range_holds(function, each.target)))
            LP_VECTOR_PUSH(&exits, {.address = at, .target = each.target, .is_jump = is_direct_jump});
        else if (each.size == 0 || is_indirect_call || (is_indirect_jump && !is_switch(&each, sums)))
            LP_VECTOR_PUSH(&exits, {.address = at, .slot = each.target, .is_jump = is_indirect_jump});
        if (each.kind != LP_INSTRUCTION_PLAIN)
            sums = 0;
        else if (opcode == ADD_TO_OPERAND || opcode == ADD_TO_REGISTER)
            sums |= 1U << register_of(&each, opcode == ADD_TO_REGISTER) & ~(1U << NO_REGISTER);
        at += each.size ? each.size : 1;
    }
    lp_decoder_deinit(&decoder);
    return exits;
}
