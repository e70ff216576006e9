/* How code is patched on arm64, and what a hook must save. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "instructions.h"
#include "thunk.h"
#include "wire/patches.h"

/* How far a bundle may be from its module's code, and from the rest of it. */
enum {
    LP_JUMP_REACH = 0x7ff0000,
    LP_DATA_REACH = 0x7fff0000
};

/* Corrects a reference for a target that lies `distance` further on than was planned. */
static inline void lp_move_reference(uint8_t *reference, uintptr_t distance) {
    *(uint32_t *)reference = lp_a64_moved(*(uint32_t *)reference, distance);
}

static inline uint8_t *lp_patch_reference(struct lp_patch *patch) {
    return patch->after;
}

/* A patch is one instruction. The instruction cache does not see a store by itself. */
static inline void lp_code_store(uintptr_t address, const uint8_t *bytes, size_t size) {
    *(volatile uint32_t *)address = *(const uint32_t *)bytes;
    __builtin___clear_cache((char *)address, (char *)address + size);
}

/* Turns all but the thunk's first instruction into a jump to `target`, or for NULL to the moved ones behind it. */
static inline void lp_thunk_lead_to(uint8_t *thunk, const void *target) {
    const uint32_t load_x16_from_12_on = 0x58000070;
    uint32_t *code = (uint32_t *)thunk;
    code[1] = target ? load_x16_from_12_on : lp_a64_moved(LP_A64_B, LP_THUNK_SIZE - LP_INSTRUCTION_SIZE);
    code[2] = LP_A64_BR_X16;
    *(const void **)&code[4] = target;
}

/* The agent is built to leave the vector registers alone, but libc is not; and a system call cuts SVE's down to 128
 * bits. There is room for the longest that the architecture allows. */
struct lp_vector_state {
    uint64_t status;
    _Alignas(16) uint8_t bytes[32 * 256 + 16 * 32];
};

extern LP_INTERNAL bool lp_has_streaming_mode;

/* Not in SME's streaming mode, which a system call ends, and in which libc's vector instructions trap. */
static LP_ALWAYS_INLINE bool lp_vectors_can_be_kept(void) {
    uint64_t modes = 0;
    if (LP_UNLIKELY(lp_has_streaming_mode))
        __asm__ volatile("mrs %0, s3_3_c4_c2_2" : "=r"(modes)); /* svcr */
    return !(modes & 1);
}
