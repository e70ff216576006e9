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

/* A call puts its return address on the stack. */
enum {
    LP_HAS_LINK_REGISTER = false,
    LP_CONTEXT_LINK = 0
};

/* No pointer has a tag. */
static LP_ALWAYS_INLINE uintptr_t lp_untagged(uintptr_t word) {
    return word;
}

/* No return address is signed. */
static LP_ALWAYS_INLINE uintptr_t lp_unsigned_address(uintptr_t word) {
    return word;
}

/* Each takes an LP_OWN_FRAME(). */
static LP_ALWAYS_INLINE uintptr_t lp_caller_sp(uintptr_t frame) {
    return frame + LP_FRAME_SIZE;
}

/* Whether the caller keeps a frame record, and two words of locals at most. */
static LP_ALWAYS_INLINE bool lp_caller_has_small_frame(uintptr_t frame) {
    return lp_word_at(frame) - lp_caller_sp(frame) <= 16;
}

/* What the call before a return address has called, or 0. Instructions cannot be read backwards here. */
static inline uintptr_t lp_direct_callee(uintptr_t return_address) {
    (void)return_address;
    return 0;
}

/* The code that a signal handler returns to has unwind tables, which say so. */
static inline bool lp_is_bare_signal_frame(uint64_t sp, uint64_t fp, bool (*read)(void *, uint64_t, uint64_t *),
                                           void *memory) {
    (void)sp, (void)fp, (void)read, (void)memory;
    return false;
}

/* Goes back to the call instruction, from the first instruction of what it called. */
static inline void lp_registers_undo_call(struct lp_registers *registers) {
    uint64_t *sp = &registers->values[LP_DWARF_SP];
    if (*sp % sizeof *sp == 0 && lp_os_can_read(*sp)) {
        registers->pc = registers->values[LP_DWARF_RETURN_ADDRESS] = lp_word_at(*sp) - 1;
        *sp += sizeof *sp;
    }
}
