#include "agent/linux/handler_entry.h"

uintptr_t lp_signal_frame_start(const struct lp_signal_frame *frame) {
    return (uintptr_t)frame->info;
}

static struct _aarch64_ctx *next_record(struct _aarch64_ctx *record) {
    return (struct _aarch64_ctx *)((char *)record + record->size);
}

/* Large vector registers lie behind the context, and one of its records has their address. */
static void shift_extra_space(ucontext_t *context, uintptr_t shift) {
    for (struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved; record->magic;
         record = next_record(record))
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += shift;
}

void lp_signal_frame_redirect(const struct lp_signal_frame *frame, uintptr_t shift, uintptr_t function,
                              uintptr_t fourth) {
    enum {
        BRANCH_TYPE = 3 << 10,
        TAG_CHECK_OVERRIDE = 1 << 25
    };
    mcontext_t *machine = &frame->context->uc_mcontext;
    ucontext_t *copy = (ucontext_t *)((uintptr_t)frame->context + shift);
    shift_extra_space(copy, shift);
    /* Only the plain vector registers are restored, which come first. A handler never starts in streaming mode. */
    *next_record((struct _aarch64_ctx *)machine->__reserved) = (struct _aarch64_ctx){0};

    machine->regs[0] = (unsigned)frame->info->si_signo;
    machine->regs[1] = (uintptr_t)frame->info + shift;
    machine->regs[2] = (uintptr_t)copy;
    machine->regs[3] = fourth;
    machine->regs[29] = frame->frame_pointer + shift;
    machine->regs[30] = frame->return_address;
    machine->sp = lp_signal_frame_start(frame) + shift;
    machine->pc = function;
    machine->pstate &= ~(uint64_t)(BRANCH_TYPE | TAG_CHECK_OVERRIDE);
}
