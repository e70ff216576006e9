/* What patching needs to know of A64 instructions. Ownership: borrows the code. Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "injector/hooks/disassembler.h"
#include "instructions.h"
#include "symbolizer/machine_code.h"

enum lp_instruction_kind {
    LP_INSTRUCTION_FIXED, /* it would do something else in another place, or is no instruction */
    LP_INSTRUCTION_PLAIN,
    LP_INSTRUCTION_JUMP,
    LP_INSTRUCTION_BRANCH, /* conditional: b.cond, cbz or tbz */
    LP_INSTRUCTION_CALL,
    LP_INSTRUCTION_LAST,    /* a return, an indirect jump or a trap */
    LP_INSTRUCTION_PAGE,    /* adrp */
    LP_INSTRUCTION_ADDRESS, /* adr */
    LP_INSTRUCTION_LITERAL, /* a load or a prefetch from near the instruction */
};

struct lp_instruction {
    enum lp_instruction_kind kind;
    uint32_t word;
    uint64_t address;
    uint64_t target; /* of whatever is relative to the instruction */
};

static inline bool lp_is_direct_jump(const struct lp_instruction *instruction) {
    return instruction->kind == LP_INSTRUCTION_JUMP || instruction->kind == LP_INSTRUCTION_BRANCH;
}

/* The register that it writes, in most encodings. */
static inline uint32_t lp_first_register(const struct lp_instruction *instruction) {
    return instruction->word & 31;
}

/* By the encoding's class alone, so it holds for the extensions that capstone does not know. */
struct lp_instruction lp_instruction_at(const struct lp_machine_code *code, uint64_t address);

struct lp_decoder {
    const struct lp_machine_code *code;
    struct lp_disassembler disassembler;
};

void lp_decoder_init(struct lp_decoder *decoder, const struct lp_machine_code *code);
void lp_decoder_deinit(struct lp_decoder *decoder);

/* With its operands, until the next call; NULL if capstone does not know it. */
const cs_insn *lp_decode(struct lp_decoder *decoder, const struct lp_instruction *instruction);
