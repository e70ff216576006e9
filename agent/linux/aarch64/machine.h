/* What the agent knows about arm64 frames and registers. Context: signal-safe. */
#pragma once

#include <errno.h>

#include "instructions.h"
#include "registers.h"
#include "signal_frame.h"

/* Where a function that saves all that its callers keep has put the lowest of that. `frame` is its LP_OWN_FRAME(). */
static inline uintptr_t lp_kept_registers(uintptr_t frame) {
    return ((const struct lp_long_record *)frame)->own_sp;
}

/* A copy of d8 to d15, in which a compiler may keep pointers across a call. The agent's own code never touches them.
 * Context: one thread at a time. */
struct lp_range lp_kept_vectors(void);

enum {
    LP_RED_ZONE = 0
};

/* Where a signal frame keeps registers, from the stack pointer of the code that returns from the handler. */
enum {
    LP_CONTEXT_FP = LP_SIGNAL_REGISTERS + LP_DWARF_FP * 8,
    LP_CONTEXT_LINK = LP_SIGNAL_REGISTERS + LP_DWARF_RETURN_ADDRESS * 8,
    LP_CONTEXT_SP = LP_SIGNAL_REGISTERS + LP_DWARF_SP * 8,
    LP_CONTEXT_PC = LP_SIGNAL_REGISTERS + LP_DWARF_PC * 8,
};

void lp_registers_of_context(const ucontext_t *context, struct lp_registers *ret);

/* Whether the thread was on its way back from a system call. Only its code shows that. */
bool lp_context_left_system_call(const ucontext_t *context);

/* Of that system call. */
static inline long lp_context_result(const ucontext_t *context) {
    return (long)context->uc_mcontext.regs[0];
}

/* Whether the signal may have ended a call early: with EINTR, or with less than the count in its third argument. */
static inline bool lp_context_was_interrupted(const ucontext_t *context) {
    long result = lp_context_result(context);
    return lp_context_left_system_call(context) &&
           (result == -EINTR || (result > 0 && result != (long)context->uc_mcontext.regs[2]));
}

/* Whether it was asleep in this call, and will make it again; or was just about to make it. */
bool lp_context_will_repeat(const ucontext_t *context, long call);

static inline uintptr_t *lp_context_pc(ucontext_t *context) {
    return (uintptr_t *)&context->uc_mcontext.pc;
}

static inline uintptr_t lp_context_stack_pointer(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

static inline struct lp_range lp_context_registers(const ucontext_t *context) {
    return (struct lp_range){(uintptr_t)context->uc_mcontext.regs, (uintptr_t)&context->uc_mcontext.pc};
}

/* Those that may be in use: in a system call, only the ones that outlive a call. */
struct lp_range lp_context_vectors(const ucontext_t *context);

/* The registers that outlive a call, as they are at this point of the calling function. */
static LP_ALWAYS_INLINE void lp_registers_here(struct lp_registers *ret) {
    __asm__ volatile(".irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n\t"
                     "str x\\number, [%1, \\number * 8]\n\t"
                     ".endr\n\t"
                     "mov %0, sp\n\t"
                     "str %0, [%1, 31 * 8]\n\t"
                     "adr %0, ."
                     : "=&r"(ret->pc)
                     : "r"(ret->values), "r"(__builtin_frame_address(0))
                     : "memory");
    ret->known = (uint64_t)0x1fff << 19;
}

/* Zeroes the integer registers that a call may change, and `depth` bytes below the stack pointer. Returns `result`.
 * pre: `depth` is a positive multiple of 64. */
void *lp_clear_scratch(void *result, size_t depth);

/* Lets the calling thread read what protection keys and memory tags forbid it. Returns what
 * lp_restore_protection_keys() takes. */
uint64_t lp_lift_protection_keys(void);
void lp_restore_protection_keys(uint64_t rights);

/* Here the link register tells that. */
static inline bool lp_code_has_no_frame(uintptr_t pc) {
    (void)pc;
    return false;
}
