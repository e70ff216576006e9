/* What the agent knows about x86-64 frames and registers. Context: signal-safe. */
#pragma once

#include <ucontext.h>

#include "agent/guest.h"
#include "dwarf_registers.h"
#include "wire/records.h"

/* A frame record is a saved frame pointer with a return address above it; the caller's stack starts above both. */
enum {
    LP_FRAME_RETURN_ADDRESS = 8,
    LP_FRAME_SIZE = 16
};

/* The frame record of the function that uses this, which the compiler then has to make. */
#define LP_OWN_FRAME() ((uintptr_t)__builtin_frame_address(0))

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

/* Goes back to the call instruction, from the first instruction of what it called. */
void lp_registers_undo_call(struct lp_registers *registers);

/* Whether the thread was on its way back from a system call, which leaves its return address in rcx. */
static inline bool lp_context_left_system_call(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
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

/* Whether the instruction at `pc` shows that the return address is on top of the stack: a return, or the jump of a
 * PLT entry, which some linkers give no unwind information. pre: `pc` is being executed. */
bool lp_code_has_no_frame(uintptr_t pc);
