/* How code is patched on x86-64, and what a hook must save. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "thunk.h"
#include "wire/patches.h"

/* How far a bundle may be from its module's code, and from the rest of it. */
enum {
    LP_JUMP_REACH = 0x7fff0000,
    LP_DATA_REACH = LP_JUMP_REACH
};

/* Corrects a reference for a target that lies `distance` further on than was planned. */
static inline void lp_move_reference(uint8_t *reference, uintptr_t distance) {
    uint32_t value;
    __builtin_memcpy(&value, reference, sizeof value);
    value += (uint32_t)distance;
    __builtin_memcpy(reference, &value, sizeof value);
}

static inline uint8_t *lp_patch_reference(struct lp_patch *patch) {
    return patch->after + 1;
}

/* Byte by byte, since memcpy itself may be the function. */
static inline void lp_code_store(uintptr_t address, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)address)[i] = bytes[i];
}

/* Replaces the thunk by a jump to `target`, or for NULL to the moved instructions behind it. */
static inline void lp_thunk_lead_to(uint8_t *thunk, const void *target) {
    static const uint8_t far_jump[] = {0xff, 0x25, 0, 0, 0, 0}, skip[] = {0xeb, LP_THUNK_SIZE - 2};
    memcpy(thunk, target ? far_jump : skip, target ? sizeof far_jump : sizeof skip);
    memcpy(thunk + sizeof far_jump, (const void *)&target, sizeof target);
}

/* The agent is built to leave the vector registers alone, but libc is not. */
struct lp_vector_state {
    _Alignas(64) uint8_t bytes[2688];
};

static LP_ALWAYS_INLINE bool lp_vectors_can_be_kept(void) {
    return true;
}
