/* Linux on x86-64. Context: signal-safe. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "enter_kernel.h"

static inline size_t lp_page_size(void) {
    return 4096;
}

/* What the loader adds to PROT_EXEC for a module with these GNU properties. */
static inline int lp_code_protection(const void *properties, size_t size) {
    (void)properties, (void)size;
    return 0;
}

enum {
    LP_FORK_CALL = SYS_fork
};

/* The relocations that store a function's address. */
enum {
    LP_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    LP_RELOCATION_GOT = R_X86_64_GLOB_DAT,
    LP_RELOCATION_POINTER = R_X86_64_64,
};

/* With another stack pointer, for a call of up to two arguments. pre: all signals are blocked. */
static inline void lp_enter_kernel_from(void *stack_pointer, long number, const long arguments[6]) {
    __asm__ volatile("xchg %1, %%rsp\n\t"
                     "syscall\n\t"
                     "xchg %1, %%rsp"
                     : "+a"(number), "+d"(stack_pointer)
                     : "D"(arguments[0]), "S"(arguments[1])
                     : "rcx", "r11", "memory");
}
