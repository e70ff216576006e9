/* What the agent knows about x86-64 frames and registers. Context: signal-safe. */
#pragma once

#include <errno.h>
#include <ucontext.h>

#include "registers.h"

/* The frame record of the function that uses this, which the compiler then has to make. */
#define LP_OWN_FRAME() ((uintptr_t)__builtin_frame_address(0))

/* Where a function that saves all that its callers keep has put the lowest of that. `frame` is its LP_OWN_FRAME(). */
static inline uintptr_t lp_kept_registers(uintptr_t frame) {
    return frame - 5 * sizeof(uintptr_t);
}

/* No vector register outlives a call. */
static inline struct lp_range lp_kept_vectors(void) {
    return (struct lp_range){0};
}

/* A function may keep this much below its stack pointer. */
enum {
    LP_RED_ZONE = 128
};

/* Where a signal frame keeps registers, from the stack pointer of the code that returns from the handler. */
enum {
    LP_CONTEXT_FP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
    LP_CONTEXT_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    LP_CONTEXT_PC = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
};

void lp_registers_of_context(const ucontext_t *context, struct lp_registers *ret);

/* Whether the thread was on its way back from a system call, which leaves its return address in rcx. */
static inline bool lp_context_left_system_call(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

/* Of that system call. */
static inline long lp_context_result(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RAX];
}

/* Whether the signal may have ended a call early: with EINTR, or with less than the count in its third argument. */
static inline bool lp_context_was_interrupted(const ucontext_t *context) {
    long result = lp_context_result(context);
    return lp_context_left_system_call(context) &&
           (result == -EINTR || (result > 0 && result != context->uc_mcontext.gregs[REG_RDX]));
}

/* Whether it was asleep in this call, and will make it again. */
static inline bool lp_context_will_repeat(const ucontext_t *context, long call) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] + 2 && registers[REG_RAX] == call;
}

static inline uintptr_t *lp_context_pc(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t lp_context_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline struct lp_range lp_context_registers(const ucontext_t *context) {
    return (struct lp_range){(uintptr_t)context->uc_mcontext.gregs, (uintptr_t)&context->uc_mcontext.gregs[REG_RIP]};
}

/* Those that may be in use: none in a system call, or where that is about to be made again. */
static inline struct lp_range lp_context_vectors(const ucontext_t *context) {
    const struct _libc_fpstate *state = context->uc_mcontext.fpregs;
    if (!state || (uintptr_t)(context->uc_mcontext.gregs[REG_RCX] - context->uc_mcontext.gregs[REG_RIP]) <= 2)
        return (struct lp_range){0};
    return (struct lp_range){(uintptr_t)state->_xmm, (uintptr_t)(state->_xmm + 16)};
}

/* The registers that outlive a call, as they are at this point of the calling function. */
static LP_ALWAYS_INLINE void lp_registers_here(struct lp_registers *ret) {
    __asm__ volatile("mov %%rbx, 3*8(%1)\n\t"
                     "mov %%rbp, 6*8(%1)\n\t"
                     "mov %%rsp, 7*8(%1)\n\t"
                     "mov %%r12, 12*8(%1)\n\t"
                     "mov %%r13, 13*8(%1)\n\t"
                     "mov %%r14, 14*8(%1)\n\t"
                     "mov %%r15, 15*8(%1)\n\t"
                     "lea 0(%%rip), %0"
                     : "=&a"(ret->pc)
                     : "D"(ret->values)
                     : "memory");
    ret->known = 1 << 3 | 1 << 6 | 1 << 7 | 0xf << 12;
}

/* Zeroes the integer registers that a call may change, and `depth` bytes below the stack pointer. Returns `result`.
 * pre: `depth` is a positive multiple of 64. */
void *lp_clear_scratch(void *result, size_t depth);

/* Lets the calling thread read what protection keys forbid it. Returns what lp_restore_protection_keys() takes. */
uint64_t lp_lift_protection_keys(void);
void lp_restore_protection_keys(uint64_t rights);

/* Whether the instruction at `pc` shows that the return address is on top of the stack: a return, or the jump of a
 * PLT entry, which some linkers give no unwind information. pre: `pc` is being executed. */
bool lp_code_has_no_frame(uintptr_t pc);
