/* The encodings are those of Intel's Software Developer's Manual, volume 2, appendix A. */
#include "symbolizer/data_flow.h"

#include <string.h>

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8
};

struct decoder {
    struct lp_cursor *code;
    const uint8_t *start;
    uint64_t address;
    unsigned rex;
    size_t immediate_size; /* of one that is not a byte */

    /* From the ModRM byte. */
    unsigned extension; /* of the opcode, in place of `reg` */
    struct lp_operand reg, rm, base, index;
};

static struct lp_operand register_of(unsigned number) {
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return (struct lp_operand){LP_OPERAND_REGISTER, number < 8 ? dwarf_numbers[number] : (uint8_t)number};
}

static unsigned take_byte(struct decoder *decoder) {
    return (unsigned)lp_take_fixed(decoder->code, 1);
}

static uint64_t take_signed(struct decoder *decoder, size_t size) {
    uint64_t value = lp_take_fixed(decoder->code, size), sign = size ? (uint64_t)1 << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

static struct lp_operand take_immediate(struct decoder *decoder, bool is_byte) {
    return lp_constant_operand(take_signed(decoder, is_byte ? 1 : decoder->immediate_size));
}

/* Right only if no immediate follows, as in the calls and jumps for which the address matters. */
static uint64_t take_relative(struct decoder *decoder, size_t size) {
    uint64_t offset = take_signed(decoder, size);
    return decoder->address + (uint64_t)(decoder->code->at - decoder->start) + offset;
}

static void take_modrm(struct decoder *decoder) {
    unsigned modrm = take_byte(decoder), mode = modrm >> 6, base = modrm & 7, high_base = decoder->rex & REX_B ? 8 : 0;
    decoder->extension = modrm >> 3 & 7;
    decoder->reg = register_of(decoder->extension + (decoder->rex & REX_R ? 8 : 0));
    if (mode == 3) {
        decoder->rm = register_of(base + high_base);
        return;
    }
    if (mode == 0 && base == 5) {
        decoder->rm = (struct lp_operand){LP_OPERAND_VARIABLE, .value = take_relative(decoder, 4)};
        decoder->base.kind = LP_OPERAND_ADDRESS;
        return;
    }
    if (base == 4) {
        unsigned sib = take_byte(decoder), index = (sib >> 3 & 7) + (decoder->rex & REX_X ? 8 : 0);
        decoder->index = index == 4 ? decoder->index : register_of(index);
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != 5;
    decoder->base = has_base ? register_of(base + high_base) : decoder->base;
    decoder->rm = (struct lp_operand){has_base && !decoder->index.kind ? LP_OPERAND_MEMORY : LP_OPERAND_ELSEWHERE,
                                      decoder->base.dwarf_register};
    decoder->rm.value = take_signed(decoder, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

static struct lp_data_flow copy(struct lp_operand to, struct lp_operand from) {
    return (struct lp_data_flow){LP_FLOW_COPY, to, {from}};
}

static struct lp_data_flow update(enum lp_flow_kind kind, struct lp_operand to, struct lp_operand with) {
    return (struct lp_data_flow){kind, to, {to, with}};
}

static struct lp_data_flow take_transfer(struct decoder *decoder, enum lp_flow_kind kind, size_t size) {
    return (struct lp_data_flow){kind, lp_constant_operand(take_relative(decoder, size))};
}

static struct lp_data_flow arithmetic(unsigned operation, struct lp_operand to, struct lp_operand with) {
    enum {
        OR = 1,
        ADC = 2,
        XOR = 6,
        CMP = 7
    };
    bool are_same =
        to.kind == LP_OPERAND_REGISTER && with.kind == LP_OPERAND_REGISTER && to.dwarf_register == with.dwarf_register;
    if (operation == XOR && are_same)
        return copy(to, lp_constant_operand(0));
    if (operation == OR) /* it tests two values at once, and gives no address */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, to};
    /* This is how compilers make 1 of a size of 0. */
    if (operation == CMP || (operation == ADC && with.kind == LP_OPERAND_CONSTANT && with.value == 0))
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    return update(LP_FLOW_COMPUTE, to, with);
}

static struct lp_data_flow take_two_byte(struct decoder *decoder) {
    unsigned opcode = take_byte(decoder);
    if (opcode == 0x0b) /* ud2 */
        return (struct lp_data_flow){LP_FLOW_TRAP};
    if (opcode >> 4 == 8)
        return take_transfer(decoder, LP_FLOW_BRANCH, 4);
    take_modrm(decoder);
    if (opcode == 0x1e || opcode == 0x1f) /* endbr64, nop */
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    if (opcode >> 4 == 4 || opcode == 0xaf) /* cmov, imul */
        return update(LP_FLOW_COPY, decoder->reg, decoder->rm);
    if (opcode >> 4 == 9) /* set */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, decoder->rm};
    if ((opcode & 0xf6) == 0xb6) /* movzx, movsx */
        return copy(decoder->reg, decoder->rm);
    return (struct lp_data_flow){LP_FLOW_UNKNOWN};
}

/* The opcodes f6, f7, fe and ff. */
static struct lp_data_flow take_unary(struct decoder *decoder, unsigned opcode) {
    unsigned extension = decoder->extension;
    if (opcode < 0xfe && extension < 2) { /* test */
        take_immediate(decoder, opcode == 0xf6);
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    }
    if (opcode < 0xfe && extension >= 4) /* mul, div */
        return update(extension < 6 ? LP_FLOW_COPY : LP_FLOW_COMPUTE, register_of(0), decoder->rm);
    if (opcode < 0xfe || extension < 2) /* not, neg, inc, dec */
        return update(LP_FLOW_COMPUTE, decoder->rm, decoder->rm);
    static const enum lp_flow_kind kinds[8] = {[2] = LP_FLOW_CALL, [4] = LP_FLOW_JUMP, [6] = LP_FLOW_NOTHING};
    return (struct lp_data_flow){kinds[extension], decoder->rm};
}

static struct lp_data_flow take_with_modrm(struct decoder *decoder, unsigned opcode) {
    take_modrm(decoder);
    struct lp_operand reg = decoder->reg, rm = decoder->rm;
    if (opcode < 0x40)
        return opcode & 2 ? arithmetic(opcode >> 3, reg, rm) : arithmetic(opcode >> 3, rm, reg);
    switch (opcode) {
    case 0x80:
    case 0x81:
    case 0x83:
        return arithmetic(decoder->extension, rm, take_immediate(decoder, opcode != 0x81));
    case 0x69: /* imul */
    case 0x6b:
        return (struct lp_data_flow){LP_FLOW_COMPUTE, reg, {rm, take_immediate(decoder, opcode == 0x6b)}};
    case 0x84: /* test */
    case 0x85:
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    case 0x88:
    case 0x89:
        return copy(rm, reg);
    case 0x63:
    case 0x8a:
    case 0x8b:
        return copy(reg, rm);
    case 0x8d: /* lea */
        return (struct lp_data_flow){LP_FLOW_COMPUTE, reg, {decoder->base, decoder->index}};
    case 0xc0: /* shifts */
    case 0xc1:
        return update(LP_FLOW_COMPUTE, rm, take_immediate(decoder, true));
    case 0xd1:
    case 0xd3:
        return update(LP_FLOW_COMPUTE, rm, rm);
    case 0xc6:
    case 0xc7:
        return copy(rm, take_immediate(decoder, opcode == 0xc6));
    default:
        return (opcode & 0xf6) == 0xf6 ? take_unary(decoder, opcode) : (struct lp_data_flow){LP_FLOW_UNKNOWN};
    }
}

static struct lp_data_flow take_opcode(struct decoder *decoder, unsigned opcode) {
    struct lp_operand named = register_of((opcode & 7) + (decoder->rex & REX_B ? 8 : 0));
    if (opcode == 0x0f)
        return take_two_byte(decoder);
    if (opcode < 0x40 && (opcode & 7) >= 6)
        return (struct lp_data_flow){LP_FLOW_UNKNOWN};
    if (opcode < 0x40 && opcode & 4)
        return arithmetic(opcode >> 3, register_of(0), take_immediate(decoder, !(opcode & 1)));
    if (opcode >> 4 == 5) /* push, pop */
        return (struct lp_data_flow){opcode & 8 ? LP_FLOW_COMPUTE : LP_FLOW_NOTHING, named};
    if (opcode >> 4 == 7)
        return take_transfer(decoder, LP_FLOW_BRANCH, 1);
    if (opcode >> 3 == 0xb8 >> 3 && decoder->rex & REX_W)
        return copy(named, lp_constant_operand(take_signed(decoder, 8)));
    if (opcode >> 4 == 0xb)
        return copy(named, take_immediate(decoder, !(opcode & 8)));
    switch (opcode) {
    case 0xa8: /* test */
    case 0xa9:
        take_immediate(decoder, opcode == 0xa8);
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    case 0x90: /* nop, cdqe, leave */
    case 0x98:
    case 0xc9:
        return (struct lp_data_flow){LP_FLOW_NOTHING};
    case 0xc3:
        return (struct lp_data_flow){LP_FLOW_RETURN};
    case 0xcc:
        return (struct lp_data_flow){LP_FLOW_TRAP};
    case 0xe8:
        return take_transfer(decoder, LP_FLOW_CALL, 4);
    case 0xe9:
    case 0xeb:
        return take_transfer(decoder, LP_FLOW_JUMP, opcode == 0xe9 ? 4 : 1);
    default:
        return take_with_modrm(decoder, opcode);
    }
}

struct lp_data_flow lp_take_data_flow(struct lp_cursor *code, uint64_t address) {
    struct decoder decoder = {code, code->at, address, .immediate_size = 4};
    unsigned opcode = take_byte(&decoder);
    for (; opcode && strchr("\x2e\x3e\x64\x66\x67\xf0\xf2\xf3", (int)opcode); opcode = take_byte(&decoder))
        decoder.immediate_size = opcode == 0x66 ? 2 : decoder.immediate_size;
    if (opcode >> 4 == 4) {
        decoder.rex = opcode;
        opcode = take_byte(&decoder);
    }
    struct lp_data_flow flow = take_opcode(&decoder, opcode);
    return code->failed ? (struct lp_data_flow){LP_FLOW_UNKNOWN} : flow;
}
