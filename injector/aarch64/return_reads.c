/* How arm64 code gets at its return address (injector/hooks/return_use.h). */
#include "injector/hooks/return_use.h"

static const uint32_t XPACLRI = 0xd50320ff; /* with which gcc and clang begin __builtin_return_address() */

enum link_use {
    LINK_IS_LEFT, /* or is saved on the stack */
    LINK_IS_READ,
    LINK_IS_WRITTEN
};

static bool may_name_link(uint32_t word) {
    return (word & 31) == 30 || (word >> 5 & 31) == 30 || (word >> 10 & 31) == 30 || (word >> 16 & 31) == 30;
}

static bool is_link(const cs_arm64_op *operand) {
    arm64_reg named = operand->type == ARM64_OP_REG ? operand->reg : ARM64_REG_INVALID;
    return named == ARM64_REG_X30 || named == ARM64_REG_W30 ||
           (operand->type == ARM64_OP_MEM &&
            (operand->mem.base == ARM64_REG_X30 || operand->mem.index == ARM64_REG_X30));
}

/* A shadow call stack has its pointer in x18. */
static bool saves_on_stack(const cs_insn *decoded) {
    const cs_arm64 *detail = &decoded->detail->arm64;
    if (decoded->id != ARM64_INS_STP && decoded->id != ARM64_INS_STR && decoded->id != ARM64_INS_STUR)
        return false;
    arm64_reg base = detail->operands[decoded->id == ARM64_INS_STP ? 2 : 1].mem.base;
    return base == ARM64_REG_SP || base == ARM64_REG_X18;
}

/* capstone 4 is often wrong about which operands are written, so that goes by their order. */
static size_t count_written(const cs_insn *decoded) {
    static const unsigned WRITE_NONE[] = {ARM64_INS_STP,  ARM64_INS_STR, ARM64_INS_STUR, ARM64_INS_STLR, ARM64_INS_CMP,
                                          ARM64_INS_CCMP, ARM64_INS_TST, ARM64_INS_CBZ,  ARM64_INS_CBNZ};
    for (size_t i = 0; i < LP_COUNT(WRITE_NONE); i++)
        if (decoded->id == WRITE_NONE[i])
            return 0;
    return decoded->id == ARM64_INS_LDP || decoded->id == ARM64_INS_LDPSW ? 2 : 1;
}

static enum link_use link_use_of(struct lp_decoder *decoder, const struct lp_instruction *instruction) {
    if (instruction->kind == LP_INSTRUCTION_CALL)
        return LINK_IS_WRITTEN;
    bool may_use_it = instruction->kind != LP_INSTRUCTION_LAST && may_name_link(instruction->word);
    const cs_insn *decoded = may_use_it ? lp_decode(decoder, instruction) : NULL;
    if (!decoded || saves_on_stack(decoded))
        return LINK_IS_LEFT;
    enum link_use use = LINK_IS_LEFT;
    const cs_arm64 *detail = &decoded->detail->arm64;
    for (size_t i = 0; i < detail->op_count; i++)
        if (is_link(&detail->operands[i]))
            use = i < count_written(decoded) ? LINK_IS_WRITTEN : LINK_IS_READ;
    return use;
}

/* Whether it loads the saved copy into another register, from just above the frame pointer. */
static bool loads_saved_link(const struct lp_instruction *instruction) {
    return (instruction->word & ~31U) == 0xf94007a0 && lp_first_register(instruction) != 30;
}

bool lp_reads_return_address(struct lp_return_use *use, const struct lp_range *function) {
    bool is_intact = true, has_frame_pointer = false;
    for (uint64_t at = function->start; at < function->end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction instruction = lp_instruction_at(use->decoder->code, at);
        enum link_use link = is_intact ? link_use_of(use->decoder, &instruction) : LINK_IS_WRITTEN;
        if (instruction.word == XPACLRI || link == LINK_IS_READ ||
            (has_frame_pointer && loads_saved_link(&instruction)))
            return true;
        is_intact = link == LINK_IS_LEFT;
        has_frame_pointer |= (instruction.word & 0xffc003ff) == 0x910003fd; /* add x29, sp, ... */
    }
    return false;
}

/* Without a PLT, an import is reached by adrp, ldr and br, with other instructions between them. */
bool lp_hands_return_address_on(struct lp_return_use *use, const struct lp_range *function) {
    uint64_t pages[32] = {0}, slot = 0;
    for (uint64_t at = function->start; at < function->end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction each = lp_instruction_at(use->decoder->code, at);
        if ((each.word & 0xffc00000) == 0xf9400000 && pages[each.word >> 5 & 31])
            slot = pages[each.word >> 5 & 31] + (each.word >> 10 & 0xfff) * sizeof slot;
        pages[lp_first_register(&each)] = each.kind == LP_INSTRUCTION_PAGE ? each.target : 0;
        slot = each.kind == LP_INSTRUCTION_CALL ? 0 : slot;
        bool is_br = (each.word & 0xfffffc1f) == (LP_A64_BR_X16 & 0xfffffc1f);
        if (lp_is_direct_jump(&each) ? !lp_range_holds(function, each.target) && lp_code_minds_caller(use, each.target)
                                     : is_br && slot && lp_import_minds_caller(use, slot))
            return true;
    }
    return false;
}

bool lp_is_entered_by_call(const struct lp_return_use *use, uint64_t address) {
    uint64_t slot = lp_return_slot(use, address);
    return !slot || slot == LP_MADE_UP_LINK;
}
