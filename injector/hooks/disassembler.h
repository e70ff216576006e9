/* capstone, set up to decode one instruction at a time with its operands. Context: one thread at a time. */
#pragma once

#include <capstone.h>

#include "base/memory.h"

struct lp_disassembler {
    csh engine;
    cs_insn *decoded;
};

static inline void lp_disassembler_init(struct lp_disassembler *disassembler, cs_arch processor, cs_mode mode) {
    if (cs_open(processor, mode, &disassembler->engine) != CS_ERR_OK)
        lp_out_of_memory();
    cs_option(disassembler->engine, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->decoded = lp_allocated(cs_malloc(disassembler->engine));
}

static inline void lp_disassembler_deinit(struct lp_disassembler *disassembler) {
    cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->engine);
}

/* Valid until the next call; NULL if the bytes begin with no instruction that capstone knows. */
static inline const cs_insn *lp_disassemble(struct lp_disassembler *disassembler, const uint8_t *bytes, size_t size,
                                            uint64_t address) {
    cs_insn *decoded = disassembler->decoded;
    return cs_disasm_iter(disassembler->engine, &bytes, &size, &address, decoded) ? decoded : NULL;
}
