/* Linux on arm64. Context: signal-safe. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/guest.h"
#include "enter_kernel.h"

/* 4, 16 or 64 KiB, as the kernel was built. */
static inline size_t lp_page_size(void) {
    static _Atomic size_t size;
    if (!LP_LOAD_RELAXED(&size))
        LP_STORE_RELAXED(&size, getauxval(AT_PAGESZ));
    return LP_LOAD_RELAXED(&size);
}

/* What the loader adds to PROT_EXEC for a module with these GNU properties. */
static inline int lp_code_protection(const void *properties, size_t size) {
    const uint32_t *words = properties;
    for (size_t at = 0; at + 3 <= size / sizeof *words; at += 2 + (words[at + 1] + (size_t)7) / 8 * 2)
        if (words[at] == GNU_PROPERTY_AARCH64_FEATURE_1_AND && words[at + 2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI)
            return getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
    return 0;
}

/* There is none: clone() does that. */
enum {
    LP_FORK_CALL = -1
};

/* The relocations that store a function's address. */
enum {
    LP_RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
    LP_RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    LP_RELOCATION_POINTER = R_AARCH64_ABS64,
};

/* With another stack pointer, for a call of up to two arguments. pre: all signals are blocked. */
static inline void lp_enter_kernel_from(void *stack_pointer, long number, const long arguments[6]) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = arguments[0], x1 __asm__("x1") = arguments[1];
    __asm__ volatile("mov x9, sp\n\t"
                     "mov sp, %3\n\t"
                     "svc 0\n\t"
                     "mov sp, x9"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(stack_pointer)
                     : "x9", "memory");
}
