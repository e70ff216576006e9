/* Where glibc's jump buffers and contexts lead, on x86-64. Context: signal-safe. */
#pragma once

#include <setjmp.h>
#include <ucontext.h>

#include "agent/zones.h"
#include "stubs.h"

static inline uintptr_t lp_unscramble(long saved) {
    uintptr_t guard, word = (uintptr_t)saved;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (word >> 17 | word << 47) ^ guard;
}

static inline struct lp_place lp_place_of_jump(const jmp_buf buffer) {
    const long *saved = buffer->__jmpbuf;
    return (struct lp_place){lp_unscramble(saved[7]), lp_unscramble(saved[6]), lp_unscramble(saved[1])};
}

static inline struct lp_place lp_place_of_context(const ucontext_t *context) {
    const greg_t *saved = context->uc_mcontext.gregs;
    uintptr_t stack = (uintptr_t)context->uc_stack.ss_sp;
    return (struct lp_place){lp_true_return_address((uintptr_t)saved[REG_RIP]),
                             (uintptr_t)saved[REG_RSP],
                             (uintptr_t)saved[REG_RBP],
                             {stack, stack + context->uc_stack.ss_size}};
}

/* An unwinder that is linked in exports nothing, so it is known by the word of its context that has the pc. */
enum {
    LP_PC_WORD_OF_LIBGCC = 19,
    LP_PC_WORD_OF_LIBUNWIND = 3
};
