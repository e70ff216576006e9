#include "../odd_frames.h"

__asm__(".pushsection .text\n"
        ".globl call_with_cfa_in_kept_register, call_with_realigned_stack, call_with_only_debug_frame\n"
        ".globl like_plt_entry, like_plt_entry_after_push\n"

        "call_with_cfa_in_kept_register:\n"
        "    .cfi_startproc\n"
        "    stp x19, x30, [sp, -16]!\n"
        "    mov x19, sp\n"
        "    .cfi_def_cfa x19, 16\n"
        "    .cfi_offset x19, -16\n"
        "    .cfi_offset x30, -8\n"
        "    and sp, x19, -256\n"
        "    bl sign_and_leave_registers_alone\n"
        "    mov sp, x19\n"
        "    ldp x19, x30, [sp], 16\n"
        "    ret\n"
        "    .cfi_endproc\n"

        "sign_and_leave_registers_alone:\n"
        "    .cfi_startproc\n"
        "    hint 25\n"
        "    .cfi_escape 0x2d\n"
        "    str x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x30, -16\n"
        "    blr x0\n"
        "    ldr x30, [sp], 16\n"
        "    hint 29\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* The CFA is *(x29 + 16), and the frame record is at x29. */
        "call_with_realigned_stack:\n"
        "    .cfi_startproc\n"
        "    mov x9, sp\n"
        "    and sp, x9, -64\n"
        "    stp x29, x30, [sp, -32]!\n"
        "    mov x29, sp\n"
        "    str x9, [sp, 16]\n"
        "    .cfi_escape 0x0f, 3, 0x8d, 16, 0x06\n"
        "    .cfi_escape 0x10, 29, 2, 0x8d, 0\n"
        "    .cfi_escape 0x10, 30, 2, 0x8d, 8\n"
        "    blr x0\n"
        "    ldr x9, [sp, 16]\n"
        "    ldp x29, x30, [sp]\n"
        "    mov sp, x9\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* A real one has no entry here. This has the rules of an x86-64 one. */
        "like_plt_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_def_cfa_offset 8\n"
        "    .cfi_offset x30, -8\n"
        "    nop\n"
        "    .cfi_def_cfa_offset 16\n"
        "like_plt_entry_after_push:\n"
        "    nop\n"
        "    .cfi_endproc\n"

        /* The assembler puts all of a file's frames in one section, so this one is spelt out. */
        "call_with_only_debug_frame:\n"
        "    str x30, [sp, -32]!\n"
        "    blr x0\n"
        "    ldr x30, [sp], 32\n"
        "    ret\n"
        "2:  .section .debug_frame\n"
        "1:  .long 12, -1\n"
        "    .byte 1, 0, 4, 0x78, 30, 0x0c, 31, 32\n" /* the CFA is sp + 32 */
        "    .long 28, 1b\n"
        "    .quad call_with_only_debug_frame, 2b - call_with_only_debug_frame\n"
        "    .byte 0x9e, 4, 0, 0, 0, 0, 0, 0\n" /* the return address is at CFA - 32 */
        ".popsection");

struct lp_frame_registers registers_from(const ucontext_t *context) {
    struct lp_frame_registers registers = {.known = UINT64_C(0x1fff) << 19, .pc = context->uc_mcontext.regs[30]};
    for (size_t number = 19; number <= 30; number++)
        registers.values[number] = context->uc_mcontext.regs[number];
    registers.values[31] = context->uc_mcontext.sp;
    return registers;
}
