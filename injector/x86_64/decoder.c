#include "injector/x86_64/decoder.h"

#include <string.h>

static const uint64_t UNDECODABLE = (uint64_t)1 << 63; /* in `decoded_to`: the address is where decoding failed */

void lp_decoder_init(struct lp_decoder *decoder, const struct lp_machine_code *code) {
    *decoder = (struct lp_decoder){code};
    lp_disassembler_init(&decoder->disassembler, CS_ARCH_X86, CS_MODE_64);
}

void lp_decoder_deinit(struct lp_decoder *decoder) {
    lp_disassembler_deinit(&decoder->disassembler);
    lp_map_deinit(&decoder->starts);
    lp_map_deinit(&decoder->decoded_to);
}

static bool is_prefix(uint8_t byte) {
    return (byte & 0xf0) == 0x40 || (byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte));
}

/* capstone 4 misplaces the operand after some prefixes, so it is sought by its value. */
static void find_reference(struct lp_instruction *instruction, int64_t offset) {
    instruction->target = instruction->address + instruction->size + (uint64_t)offset;
    for (uint8_t at = instruction->opcode_at + 2; at + 4 <= instruction->size && !instruction->reference_at; at++)
        if ((instruction->bytes[at - 1] & 0xc7) == 0x05 && lp_int32_at(instruction->bytes + at) == offset)
            instruction->reference_at = at;
    if (!instruction->reference_at)
        instruction->kind = LP_INSTRUCTION_FIXED;
}

static void read_operands(struct lp_instruction *instruction, const cs_x86 *detail) {
    for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count; operand++) {
        x86_reg base = operand->type == X86_OP_MEM ? operand->mem.base : X86_REG_INVALID;
        if (base == X86_REG_RIP)
            find_reference(instruction, operand->mem.disp);
        else if (base == X86_REG_EIP || (base == X86_REG_RSP && instruction->kind == LP_INSTRUCTION_INDIRECT_CALL))
            instruction->kind = LP_INSTRUCTION_FIXED;
        else if (operand->type == X86_OP_IMM && !instruction->reference_at)
            instruction->target = (uint64_t)operand->imm;
    }
}

static enum lp_instruction_kind kind_of(unsigned id, const uint8_t *opcode) {
    if ((opcode[0] & 0xf0) == 0x70 || (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x80))
        return LP_INSTRUCTION_BRANCH;
    if ((opcode[0] & 0xfc) == 0xe0) /* loop and jrcxz, which have no long form */
        return LP_INSTRUCTION_FIXED;
    switch (id) {
    case X86_INS_NOP:
    case X86_INS_INT3:
        return LP_INSTRUCTION_FILLER;
    case X86_INS_JMP:
        return opcode[0] == 0xff ? LP_INSTRUCTION_LAST : LP_INSTRUCTION_JUMP;
    case X86_INS_CALL:
        return opcode[0] == 0xff ? LP_INSTRUCTION_INDIRECT_CALL : LP_INSTRUCTION_CALL;
    case X86_INS_RET:
    case X86_INS_UD2:
    case X86_INS_HLT:
        return LP_INSTRUCTION_LAST;
    case X86_INS_SYSCALL: /* a thread is cancelled there, which takes unwind information */
    case X86_INS_XBEGIN:
    case X86_INS_LCALL:
    case X86_INS_LJMP:
        return LP_INSTRUCTION_FIXED;
    default:
        return LP_INSTRUCTION_PLAIN;
    }
}

struct lp_instruction lp_decode(struct lp_decoder *decoder, uint64_t address) {
    struct lp_cursor in = lp_machine_code_bytes(decoder->code, address);
    struct lp_instruction instruction = {.address = address, .bytes = in.at};
    size_t left = lp_cursor_left(&in);
    const cs_insn *decoded = left ? lp_disassemble(&decoder->disassembler, in.at, left, address) : NULL;
    if (!decoded)
        return instruction;
    instruction.size = (uint8_t)decoded->size;
    while (instruction.opcode_at + 1 < instruction.size && is_prefix(instruction.bytes[instruction.opcode_at]))
        instruction.opcode_at++;
    instruction.kind = kind_of(decoded->id, instruction.bytes + instruction.opcode_at);
    read_operands(&instruction, &decoded->detail->x86);
    return instruction;
}

bool lp_may_be_opcode(struct lp_decoder *decoder, uint64_t address) {
    const struct lp_range *function = lp_ranges_last_started(&decoder->code->functions, address);
    if (!function)
        return true;
    uint64_t at = LP_MAX(lp_map_get(&decoder->decoded_to, function->start), function->start);
    while (at <= address) {
        struct lp_instruction instruction = lp_decode(decoder, at);
        uint64_t opcode = at + instruction.opcode_at;
        lp_map_put(&decoder->starts, opcode / 64,
                   lp_map_get(&decoder->starts, opcode / 64) | (uint64_t)1 << opcode % 64);
        at = instruction.size ? at + instruction.size : at | UNDECODABLE;
    }
    lp_map_put(&decoder->decoded_to, function->start, at);
    return (at & ~UNDECODABLE) <= address || lp_map_get(&decoder->starts, address / 64) >> address % 64 & 1;
}
