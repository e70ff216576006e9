/* What holds for x86-64 registers on every system. Context: signal-safe. */
#pragma once

#include "agent/os.h"
#include "dwarf_registers.h"
#include "wire/records.h"

/* A frame record is a saved frame pointer with a return address above it; the caller's stack starts above both. */
enum {
    LP_FRAME_RETURN_ADDRESS = 8,
    LP_FRAME_SIZE = 16
};

/* Goes back to the call instruction, from the first instruction of what it called. */
static inline void lp_registers_undo_call(struct lp_registers *registers) {
    uint64_t *sp = &registers->values[LP_DWARF_SP];
    if (*sp % sizeof *sp == 0 && lp_os_can_read(*sp)) {
        registers->pc = registers->values[LP_DWARF_RETURN_ADDRESS] = lp_word_at(*sp) - 1;
        *sp += sizeof *sp;
    }
}
