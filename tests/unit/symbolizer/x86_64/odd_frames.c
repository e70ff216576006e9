#include "../odd_frames.h"

#include "base/macros.h"

__asm__(".pushsection .text\n"
        ".globl call_with_cfa_in_kept_register, call_with_realigned_stack, call_with_only_debug_frame\n"
        ".globl like_plt_entry, like_plt_entry_after_push\n"

        /* As in the loader's lazy-binding trampoline. */
        "call_with_cfa_in_kept_register:\n"
        "    .cfi_startproc\n"
        "    push %rbx\n"
        "    .cfi_offset %rbx, -16\n"
        "    mov %rsp, %rbx\n"
        "    .cfi_def_cfa %rbx, 16\n"
        "    and $-256, %rsp\n"
        "    call leave_registers_alone\n"
        "    mov %rbx, %rsp\n"
        "    pop %rbx\n"
        "    ret\n"
        "    .cfi_endproc\n"

        "leave_registers_alone:\n"
        "    .cfi_startproc\n"
        "    push %rax\n"
        "    .cfi_def_cfa_offset 16\n"
        "    call *%rdi\n"
        "    pop %rax\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* As gcc does it: the CFA is *(rbp - 8), and rbp is saved at *rbp. */
        "call_with_realigned_stack:\n"
        "    .cfi_startproc\n"
        "    lea 8(%rsp), %r10\n"
        "    and $-64, %rsp\n"
        "    push -8(%r10)\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    push %r10\n"
        "    push %r10\n"
        "    .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06\n"
        "    .cfi_escape 0x10, 6, 2, 0x76, 0\n"
        "    call *%rdi\n"
        "    pop %r10\n"
        "    leave\n"
        "    lea -8(%r10), %rsp\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* The CFA is rsp + 8 + (((rip & 15) >= 11) << 3). */
        ".balign 16\n"
        "like_plt_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22\n"
        "    .skip 11\n"
        "like_plt_entry_after_push:\n"
        "    .skip 5\n"
        "    .cfi_endproc\n"

        /* The assembler puts all of a file's frames in one section, so this one is spelt out. */
        "call_with_only_debug_frame:\n"
        "    sub $24, %rsp\n"
        "    call *%rdi\n"
        "    add $24, %rsp\n"
        "    ret\n"
        "2:  .section .debug_frame\n"
        "1:  .long 12, -1\n"
        "    .byte 1, 0, 1, 0x78, 16, 0x0c, 7, 32\n" /* the CFA is rsp + 32 */
        "    .long 28, 1b\n"
        "    .quad call_with_only_debug_frame, 2b - call_with_only_debug_frame\n"
        "    .byte 0x90, 1, 0, 0, 0, 0, 0, 0\n" /* the return address is at CFA - 8 */
        ".popsection");

struct lp_frame_registers registers_from(const ucontext_t *context) {
    static const int KEPT[][2] = {{3, REG_RBX},  {6, REG_RBP},  {7, REG_RSP}, {12, REG_R12},
                                  {13, REG_R13}, {14, REG_R14}, {15, REG_R15}};
    struct lp_frame_registers registers = {.pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP]};
    for (size_t i = 0; i < LP_COUNT(KEPT); i++) {
        registers.values[KEPT[i][0]] = (uint64_t)context->uc_mcontext.gregs[KEPT[i][1]];
        registers.known |= UINT64_C(1) << KEPT[i][0];
    }
    return registers;
}
