/* The A64 instructions that both the planner and the agent write or look for. Context: signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LP_INSTRUCTION_SIZE = 4
};

#define LP_A64_B 0x14000000U
#define LP_A64_ADRP 0x90000000U
#define LP_A64_SIGRETURN 0xd2801168U /* mov x8, SYS_rt_sigreturn */
#define LP_A64_SVC 0xd4000001U
#define LP_A64_BRK 0xd4200000U
#define LP_A64_NOP 0xd503201fU
#define LP_A64_BR_X16 0xd61f0200U

/* A field with a sign, `width` bits from bit `low` up. */
static inline uint64_t lp_a64_field(uint32_t word, unsigned low, unsigned width) {
    return (uint64_t)((int64_t)((uint64_t)word << (64 - low - width)) >> (64 - width));
}

static inline uint32_t lp_a64_with_field(uint32_t word, unsigned low, unsigned width, uint64_t value) {
    uint32_t mask = ((1U << width) - 1) << low;
    return (word & ~mask) | ((uint32_t)value << low & mask);
}

static inline bool lp_a64_is_adrp(uint32_t word) {
    return (word & 0x9f000000U) == LP_A64_ADRP;
}

/* The operand of adr, which counts bytes, or of adrp, which counts pages of 4 KiB. */
static inline uint64_t lp_a64_adr_operand(uint32_t word) {
    return lp_a64_field(word, 5, 19) << 2 | (word >> 29 & 3);
}

/* A `b` or an `adrp` whose target lies `distance` further on. pre: for the second, that is whole pages. */
static inline uint32_t lp_a64_moved(uint32_t word, uint64_t distance) {
    if (!lp_a64_is_adrp(word))
        return lp_a64_with_field(word, 0, 26, word + distance / LP_INSTRUCTION_SIZE);
    uint64_t pages = lp_a64_adr_operand(word) + (distance >> 12);
    return lp_a64_with_field(lp_a64_with_field(word, 29, 2, pages), 5, 19, pages >> 2);
}

/* A return address without the signature of pointer authentication. Where there is none, this is a nop. */
static inline uint64_t lp_a64_unsigned(uint64_t address) {
    register uint64_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri */
    return link;
}
