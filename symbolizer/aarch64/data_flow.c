/* The encodings are those of the Arm Architecture Reference Manual, chapter C4. */
#include "symbolizer/data_flow.h"

#include "instructions.h"

/* In most fields, 31 is the zero register. */
static struct lp_operand register_or_sp(uint32_t word, unsigned low) {
    return (struct lp_operand){LP_OPERAND_REGISTER, word >> low & 31};
}

static struct lp_operand register_or_zero(uint32_t word, unsigned low) {
    return (word >> low & 31) == 31 ? lp_constant_operand(0) : register_or_sp(word, low);
}

static struct lp_data_flow transfer(enum lp_flow_kind kind, uint64_t address, uint64_t instructions) {
    return (struct lp_data_flow){kind, lp_constant_operand(address + instructions * LP_INSTRUCTION_SIZE)};
}

static struct lp_data_flow branch_or_system(uint32_t word, uint64_t address) {
    if ((word & 0x7c000000) == LP_A64_B)
        return transfer(word >> 31 ? LP_FLOW_CALL : LP_FLOW_JUMP, address, lp_a64_field(word, 0, 26));
    if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return transfer(LP_FLOW_BRANCH, address, lp_a64_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return transfer(LP_FLOW_BRANCH, address, lp_a64_field(word, 5, 14));
    if (word >> 20 == 0xd53) /* mrs */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, register_or_zero(word, 0)};
    switch (word >> 16) {
    case 0xd503: /* hints and barriers */
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    case 0xd63f:
        return (struct lp_data_flow){LP_FLOW_CALL, register_or_sp(word, 5)};
    case 0xd65f:
        return (struct lp_data_flow){LP_FLOW_RETURN};
    default:
        return (struct lp_data_flow){word >> 21 == LP_A64_BRK >> 21 ? LP_FLOW_TRAP : LP_FLOW_UNKNOWN};
    }
}

static struct lp_data_flow with_immediate(uint32_t word) {
    struct lp_operand to = register_or_zero(word, 0), from = register_or_zero(word, 5);
    if ((word & 0x1f000000) == 0x10000000) /* adr, adrp */
        return (struct lp_data_flow){LP_FLOW_COPY, to, {{LP_OPERAND_ADDRESS}}};
    if ((word & 0x1f000000) == 0x11000000) /* add, sub */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, to, {register_or_sp(word, 5)}};
    if ((word & 0x7fe00000) == 0x52800000) /* movz */
        return (struct lp_data_flow){LP_FLOW_COPY, to, {lp_constant_operand(word >> 5 & 0xffff)}};
    if ((word & 0x1f800000) == 0x12800000) /* the other moves */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, to};
    bool is_sxtw = (word & 0xfffffc00) == 0x93407c00;
    return (struct lp_data_flow){is_sxtw ? LP_FLOW_COPY : LP_FLOW_COMPUTE, to, {from}};
}

static struct lp_data_flow with_registers(uint32_t word) {
    struct lp_operand to = register_or_zero(word, 0), first = register_or_zero(word, 5),
                      second = register_or_zero(word, 16);
    if ((word & 0x1fe00000) == 0x1a400000) /* ccmp */
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    if ((word & 0x7fe0ffe0) == 0x2a0003e0) /* mov */
        return (struct lp_data_flow){LP_FLOW_COPY, to, {second}};
    if ((word & 0x7f200000) == 0x2a000000) /* orr tests two values at once, and gives no address */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, to};
    bool is_select = (word & 0x7fe00800) == 0x1a800000, is_product = (word & 0x7fe0fc00) == 0x1b007c00;
    return (struct lp_data_flow){is_select || is_product ? LP_FLOW_COPY : LP_FLOW_COMPUTE, to, {first, second}};
}

static struct lp_data_flow load_or_store(uint32_t word) {
    struct lp_operand value = register_or_zero(word, 0), memory = {LP_OPERAND_MEMORY, word >> 5 & 31};
    if ((word & 0x3e000000) == 0x28000000) { /* a pair, of which only the saving of registers is understood */
        if (word >> 22 & 1)
            return (struct lp_data_flow){LP_FLOW_COMPUTE, value};
        return (struct lp_data_flow){memory.dwarf_register == 31 ? LP_FLOW_NOTHING : LP_FLOW_UNKNOWN};
    }
    if ((word & 0x3f000000) == 0x39000000)
        memory.value = (word >> 10 & 0xfff) << (word >> 30);
    else if ((word & 0x3f200000) == 0x38000000)
        memory.value = lp_a64_field(word, 12, 9);
    else if ((word & 0x3f200c00) == 0x38200800)
        memory.kind = LP_OPERAND_ELSEWHERE;
    else
        return (struct lp_data_flow){LP_FLOW_UNKNOWN};
    bool is_load = word >> 22 & 3;
    return (struct lp_data_flow){LP_FLOW_COPY, is_load ? value : memory, {is_load ? memory : value}};
}

struct lp_data_flow lp_take_data_flow(struct lp_cursor *code, uint64_t address) {
    uint32_t word = (uint32_t)lp_take_fixed(code, LP_INSTRUCTION_SIZE);
    if ((word & 0x1c000000) == 0x14000000)
        return branch_or_system(word, address);
    if ((word & 0x1c000000) == 0x10000000)
        return with_immediate(word);
    if ((word & 0x0e000000) == 0x0a000000)
        return with_registers(word);
    return load_or_store(word);
}
