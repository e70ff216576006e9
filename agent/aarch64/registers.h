/* What holds for arm64 registers on every system. Context: signal-safe. */
#pragma once

#include "agent/os.h"
#include "dwarf_registers.h"
#include "instructions.h"
#include "wire/records.h"

/* A frame record is a saved frame pointer with a return address above it. It may lie anywhere in its frame. */
enum {
    LP_FRAME_RETURN_ADDRESS = 8,
    LP_FRAME_SIZE = 16,
    LP_HAS_LINK_REGISTER = true
};

/* So a hook makes a longer one among its locals. */
struct lp_long_record {
    uintptr_t fp, return_address, caller_sp, own_sp;
};

static LP_ALWAYS_INLINE uintptr_t lp_stack_pointer(void) {
    uintptr_t sp;
    __asm__ volatile("mov %0, sp" : "=r"(sp) : "r"(__builtin_frame_address(0))); /* once the frame is made */
    return sp;
}

/* The frame record of the function that uses this. It lasts to the end of the block. */
#define LP_OWN_FRAME()                                                                                                 \
    ((uintptr_t)(&(struct lp_long_record){lp_word_at((uintptr_t)__builtin_frame_address(0)),                           \
                                          (uintptr_t)__builtin_return_address(0), LP_OWN_CFA(), lp_stack_pointer()}))
#define LP_OWN_CFA() ((uintptr_t)__builtin_dwarf_cfa())

/* The processor ignores a pointer's top byte, and programs and allocators keep tags there. */
static LP_ALWAYS_INLINE uintptr_t lp_untagged(uintptr_t word) {
    return word << 8 >> 8;
}

static LP_ALWAYS_INLINE uintptr_t lp_unsigned_address(uintptr_t word) {
    return lp_a64_unsigned(word);
}

/* Each takes an LP_OWN_FRAME(). */
static LP_ALWAYS_INLINE uintptr_t lp_caller_sp(uintptr_t frame) {
    return ((const struct lp_long_record *)frame)->caller_sp;
}

/* Whether the caller keeps a frame record, and two words of locals at most: below it for clang, above it for gcc. */
static LP_ALWAYS_INLINE bool lp_caller_has_small_frame(uintptr_t frame) {
    uintptr_t fp = lp_word_at(frame);
    return fp - lp_caller_sp(frame) <= 16 && lp_word_at(fp) - (fp + LP_FRAME_SIZE) <= 16;
}

/* What the call before a return address has called, or 0 if that is no `bl`. */
static inline uintptr_t lp_direct_callee(uintptr_t return_address) {
    uintptr_t call = return_address - LP_INSTRUCTION_SIZE;
    uint32_t word = call % LP_INSTRUCTION_SIZE == 0 && lp_os_can_read(call) ? *(const uint32_t *)call : 0;
    return word >> 26 == 0x25 ? call + lp_a64_field(word, 0, 26) * LP_INSTRUCTION_SIZE : 0;
}

/* Goes back to the call instruction, from the first instruction of what it called. */
static inline void lp_registers_undo_call(struct lp_registers *registers) {
    registers->pc = lp_unsigned_address(registers->values[LP_DWARF_RETURN_ADDRESS]) - 1;
}
