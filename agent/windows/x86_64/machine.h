/* What the agent knows about x86-64 frames and registers. Context: any thread; takes no lock. */
#pragma once

#include "agent/windows/native.h"
#include "registers.h"

enum {
    LP_RED_ZONE = 0
};

/* The frame record of the function that uses this. The frame pointer makes the compiler keep one, but need not lead to
 * it. */
#define LP_OWN_FRAME()                                                                                                 \
    ({                                                                                                                 \
        __asm__ volatile("" : : "r"(__builtin_frame_address(0)));                                                      \
        (uintptr_t) __builtin_dwarf_cfa() - LP_FRAME_SIZE;                                                             \
    })

/* For a frame that holds a CONTEXT. */
enum {
    LP_CONTEXT_FP = offsetof(CONTEXT, Rbp),
    LP_CONTEXT_SP = offsetof(CONTEXT, Rsp),
    LP_CONTEXT_PC = offsetof(CONTEXT, Rip),
};

static LP_ALWAYS_INLINE struct lp_teb *lp_own_teb(void) {
    struct lp_teb *teb;
    __asm__("mov %%gs:0x30, %0" : "=r"(teb));
    return teb;
}

static inline DWORD64 *lp_context_pc(CONTEXT *context) {
    return &context->Rip;
}

void lp_registers_of_context(const CONTEXT *context, struct lp_registers *ret);

/* Whether a suspended thread is in the kernel, where it may be asleep. */
bool lp_context_is_in_system_call(const CONTEXT *context);

/* The registers that outlive a call, as they are at this point of the calling function. */
static LP_ALWAYS_INLINE void lp_registers_here(struct lp_registers *ret) {
    __asm__ volatile(".set lp_index, 3\n\t"
                     ".irp name, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15\n\t"
                     "mov %%\\name, lp_index * 8(%1)\n\t"
                     ".set lp_index, lp_index + 1\n\t"
                     ".endr\n\t"
                     "lea 0(%%rip), %0"
                     : "=&a"(ret->pc)
                     : "c"(ret->values)
                     : "memory");
    ret->known = 0x1f << 3 | 0xf << 12;
}

/* Here the function table tells that, by having no entry. */
static inline bool lp_code_has_no_frame(uintptr_t pc) {
    (void)pc;
    return false;
}
