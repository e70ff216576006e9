#include "agent/linux/handler_entry.h"

/* The return address lies below the context. */
uintptr_t lp_signal_frame_start(const struct lp_signal_frame *frame) {
    return (uintptr_t)frame->context - sizeof(uintptr_t);
}

/* The interrupted code may have had other segments, as 32-bit code under Wine has. */
static greg_t with_own_segments(greg_t segments) {
    const uint64_t gs_and_fs = 0x0000ffffffff0000;
    uint16_t code, stack;
    __asm__("mov %%cs, %0\n\tmov %%ss, %1" : "=r"(code), "=r"(stack));
    return (greg_t)(((uint64_t)segments & gs_and_fs) | code | (uint64_t)stack << 48);
}

void lp_signal_frame_redirect(const struct lp_signal_frame *frame, uintptr_t shift, uintptr_t function,
                              uintptr_t fourth) {
    enum {
        TRAP_FLAG = 1 << 8,
        DIRECTION_FLAG = 1 << 10,
        RESUME_FLAG = 1 << 16
    };
    mcontext_t *machine = &frame->context->uc_mcontext;
    ucontext_t *copy = (ucontext_t *)((uintptr_t)frame->context + shift);
    if (machine->fpregs)
        copy->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)machine->fpregs + shift);
    machine->fpregs = NULL; /* the kernel then resets those registers, as it does for a handler */

    uintptr_t info = (uintptr_t)frame->info + shift, sp = lp_signal_frame_start(frame) + shift;
    greg_t *registers = machine->gregs;
    registers[REG_RDI] = frame->info->si_signo;
    registers[REG_RSI] = (greg_t)info;
    registers[REG_RDX] = (greg_t)copy;
    registers[REG_RCX] = (greg_t)fourth;
    registers[REG_RAX] = 0;
    registers[REG_RSP] = (greg_t)sp;
    registers[REG_RIP] = (greg_t)function;
    registers[REG_EFL] &= ~(greg_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
    registers[REG_CSGSFS] = with_own_segments(registers[REG_CSGSFS]);
}
