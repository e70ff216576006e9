/* The encodings are those of the Arm Architecture Reference Manual, chapter C4. */
#include "injector/aarch64/decoder.h"

/* The first that fits counts. An offset in instructions is `width` bits from bit `low` up. */
static const struct encoding {
    uint32_t mask, value;
    enum lp_instruction_kind kind;
    uint8_t low, width;
} ENCODINGS[] = {
    {0xfc000000, 0x14000000, LP_INSTRUCTION_JUMP, 0, 26},
    {0xfc000000, 0x94000000, LP_INSTRUCTION_CALL, 0, 26},
    {0xff00000e, 0x5400000e, LP_INSTRUCTION_JUMP, 5, 19}, /* both of these conditions mean "always" */
    {0xff000000, 0x54000000, LP_INSTRUCTION_BRANCH, 5, 19},
    {0x7e000000, 0x34000000, LP_INSTRUCTION_BRANCH, 5, 19},
    {0x7e000000, 0x36000000, LP_INSTRUCTION_BRANCH, 5, 14},
    {0xfee00000, 0xd6200000, LP_INSTRUCTION_CALL},  /* blr, with or without authentication */
    {0xfea00000, 0xd6000000, LP_INSTRUCTION_LAST},  /* br and ret, likewise */
    {0xffe0001f, 0xd4200000, LP_INSTRUCTION_LAST},  /* brk */
    {0xffffffbf, 0xd503249f, LP_INSTRUCTION_FIXED}, /* bti j and bti jc, on which a jump may land */
    {0xffffffff, 0xd50324ff, LP_INSTRUCTION_FIXED}, /* pacm, after which a signature depends on the address */
    {0xff800000, 0xd5000000, LP_INSTRUCTION_PLAIN}, /* hints, barriers and system registers */
    {0x1c000000, 0x14000000, LP_INSTRUCTION_FIXED}, /* svc, where a thread is cancelled; and branches yet to come */
    {0x9f000000, 0x90000000, LP_INSTRUCTION_PAGE},
    {0x9f000000, 0x10000000, LP_INSTRUCTION_ADDRESS},
    {0xff000000, 0xdc000000, LP_INSTRUCTION_FIXED},
    {0x3b000000, 0x18000000, LP_INSTRUCTION_LITERAL, 5, 19},
    {0x7fc00000, 0x73800000, LP_INSTRUCTION_FIXED}, /* authentication against a place in the code */
    {0xfffffbff, 0xdac1a3fe, LP_INSTRUCTION_FIXED}, /* and signing by the instruction's own address */
    {0x9e000000, 0x00000000, LP_INSTRUCTION_FIXED}, /* reserved */
    {0, 0, LP_INSTRUCTION_PLAIN},
};

struct lp_instruction lp_instruction_at(const struct lp_machine_code *code, uint64_t address) {
    struct lp_cursor in = lp_machine_code_bytes(code, address);
    uint32_t word = address % LP_INSTRUCTION_SIZE ? 0 : (uint32_t)lp_take_fixed(&in, sizeof word);
    const struct encoding *encoding = ENCODINGS;
    while ((word & encoding->mask) != encoding->value)
        encoding++;
    struct lp_instruction instruction = {encoding->kind, word, address};
    if (encoding->width)
        instruction.target = address + lp_a64_field(word, encoding->low, encoding->width) * LP_INSTRUCTION_SIZE;
    else if (encoding->kind == LP_INSTRUCTION_PAGE)
        instruction.target = ((address >> 12) + lp_a64_adr_operand(word)) << 12;
    else if (encoding->kind == LP_INSTRUCTION_ADDRESS)
        instruction.target = address + lp_a64_adr_operand(word);
    return instruction;
}

void lp_decoder_init(struct lp_decoder *decoder, const struct lp_machine_code *code) {
    *decoder = (struct lp_decoder){code};
    lp_disassembler_init(&decoder->disassembler, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN);
}

void lp_decoder_deinit(struct lp_decoder *decoder) {
    lp_disassembler_deinit(&decoder->disassembler);
}

const cs_insn *lp_decode(struct lp_decoder *decoder, const struct lp_instruction *instruction) {
    return lp_disassemble(&decoder->disassembler, (const uint8_t *)&instruction->word, sizeof instruction->word,
                          instruction->address);
}
