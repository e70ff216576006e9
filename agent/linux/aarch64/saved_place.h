/* Where glibc's jump buffers and contexts lead, on arm64. Context: signal-safe. */
#pragma once

#include <setjmp.h>
#include <ucontext.h>

#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"
#include "agent/zones.h"
#include "stubs.h"

enum {
    LP_JUMP_FP = 10,
    LP_JUMP_PC = 11,
    LP_JUMP_SP = 13
};

/* glibc scrambles by an exclusive or with a secret of the loader's. A buffer of the agent's own gives that away. */
static inline uintptr_t lp_pointer_guard(void) {
    static _Atomic uintptr_t guard;
    if (!LP_LOAD_RELAXED(&guard)) {
        jmp_buf probe;
        ((int (*)(jmp_buf))lp_object_function(LP_NEXT(libc), "_setjmp"))(probe);
        LP_STORE_RELAXED(&guard, probe->__jmpbuf[LP_JUMP_SP] ^ lp_stack_pointer());
    }
    return LP_LOAD_RELAXED(&guard);
}

static inline struct lp_place lp_place_of_jump(const jmp_buf buffer) {
    const unsigned long long *saved = buffer->__jmpbuf;
    uintptr_t guard = lp_pointer_guard();
    return (struct lp_place){saved[LP_JUMP_PC] ^ guard, saved[LP_JUMP_SP] ^ guard, saved[LP_JUMP_FP]};
}

static inline struct lp_place lp_place_of_context(const ucontext_t *context) {
    const mcontext_t *saved = &context->uc_mcontext;
    uintptr_t stack = (uintptr_t)context->uc_stack.ss_sp;
    /* swapcontext() goes on within itself, and has its return address in x1 until then. */
    uintptr_t link = saved->regs[saved->regs[LP_DWARF_RETURN_ADDRESS] == saved->pc ? 1 : LP_DWARF_RETURN_ADDRESS];
    return (struct lp_place){lp_true_return_address(saved->pc),
                             saved->sp,
                             saved->regs[LP_DWARF_FP],
                             {stack, stack + context->uc_stack.ss_size},
                             link};
}

/* An unwinder that is linked in exports nothing, so it is known by the word of its context that has the pc. */
enum {
    LP_PC_WORD_OF_LIBGCC = 99,
    LP_PC_WORD_OF_LIBUNWIND = 3
};
