/* What patching needs to know of x86-64 instructions. Ownership: borrows the code. Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "injector/hooks/disassembler.h"
#include "symbolizer/machine_code.h"

enum lp_instruction_kind {
    LP_INSTRUCTION_UNKNOWN,
    LP_INSTRUCTION_PLAIN,
    LP_INSTRUCTION_FILLER, /* nop or int3 */
    LP_INSTRUCTION_JUMP,
    LP_INSTRUCTION_BRANCH, /* conditional */
    LP_INSTRUCTION_CALL,
    LP_INSTRUCTION_INDIRECT_CALL,
    LP_INSTRUCTION_LAST,  /* a return, an indirect jump or a trap */
    LP_INSTRUCTION_FIXED, /* it would do something else in another place */
};

struct lp_instruction {
    enum lp_instruction_kind kind;
    uint64_t address;
    uint64_t target; /* of a direct jump or call, or of an operand that is relative to the instruction */
    const uint8_t *bytes;
    uint8_t size;
    uint8_t opcode_at, reference_at; /* the second is where a relative operand's 4 bytes are, or 0 */
};

static inline bool lp_never_falls_through(const struct lp_instruction *instruction) {
    return instruction->kind == LP_INSTRUCTION_JUMP || instruction->kind == LP_INSTRUCTION_LAST;
}

struct lp_decoder {
    const struct lp_machine_code *code;
    struct lp_disassembler disassembler;
    struct lp_map starts;     /* a bit for each instruction that is known, by address / 64 */
    struct lp_map decoded_to; /* by the start of a function */
};

void lp_decoder_init(struct lp_decoder *decoder, const struct lp_machine_code *code);
void lp_decoder_deinit(struct lp_decoder *decoder);

struct lp_instruction lp_decode(struct lp_decoder *decoder, uint64_t address);

/* Whether an instruction's opcode can be at `address`: true unless decoding its function shows otherwise. */
bool lp_may_be_opcode(struct lp_decoder *decoder, uint64_t address);

static inline int32_t lp_int32_at(const uint8_t *bytes) {
    int32_t value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

/* Where a 4-byte offset that ends an instruction leads, if it lies at `address`. */
static inline uint64_t lp_reference_target(const uint8_t *bytes, uint64_t address) {
    return address + 4 + (uint64_t)lp_int32_at(bytes);
}
