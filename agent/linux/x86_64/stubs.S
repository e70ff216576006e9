/* The way into and out of a hooked function (agent/linux/seam/stubs.h, wire/linux/x86_64/thunk.h). Every register
 * survives both: gcc lets a caller keep values in any that the function itself leaves alone. */
#include "agent/linux/function_macros.inc"
#include "stub_layout.h"

    .macro push_registers names:vararg
    .irp name, \names
    push %\name
    .cfi_adjust_cfa_offset 8
    .endr
    .endm

    .macro pop_registers names:vararg
    .irp name, \names
    pop %\name
    .cfi_adjust_cfa_offset -8
    .endr
    .endm

/* Builds a struct lp_hooked_call under the two words that are there, and passes it to `handler`. */
    .macro call_with_registers handler
    lea -16(%rsp), %rsp
    .cfi_adjust_cfa_offset 16
    push_registers rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rbp
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsp, %rdi
    and $-16, %rsp
    call \handler
    test %al, %al
    mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
    pop_registers rbp
    .cfi_restore %rbp
    pop_registers rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax
    .endm

    .text

/* Its unwind information leads past the thunk, which has none, to the function's caller. */
function lp_hook_entry
    .cfi_def_cfa_offset 16
    call_with_registers lp_zone_enter
    lea 16(%rsp), %rsp
    .cfi_adjust_cfa_offset -16
    ret
end_function lp_hook_entry

function lp_hook_exit
    push_registers rbp
    call_with_registers lp_zone_leave
    lea 24(%rsp), %rsp
    .cfi_adjust_cfa_offset -24
    ret
end_function lp_hook_exit

/* From a heap thunk (agent/linux/hooks/allocator_hooks.h). It calls the function itself, and then clears ZF. The struct
 * lp_hooked_call stays on the stack meanwhile, above a copy of the two arguments that a function may have there. */
function lp_allocator_entry
    .cfi_personality 0x1b, lp_allocator_unwind
    .cfi_def_cfa_offset 16
    lea -16(%rsp), %rsp
    .cfi_adjust_cfa_offset 16
    push_registers rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rbp
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsp, %rdi
    and $-16, %rsp
    call lp_allocator_enter
    test %al, %al
    mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
.set offset, 0
    .irp name, rbp, rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax
    mov offset(%rsp), %\name
    .set offset, offset + 8
    .endr
    .cfi_remember_state
    jz 1f

    .rept 2
    push 120(%rsp)
    .cfi_adjust_cfa_offset 8
    .endr
    call *104(%rsp)
    push_registers rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rbp
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    lea 96(%rsp), %rdi
    mov %rax, %rsi
    and $-16, %rsp
    movups %xmm0, 80(%rbp) /* for lp_clear_scratch() */
    call lp_allocator_leave
    movups 80(%rbp), %xmm0
    mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
    pop_registers rbp, rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax
    .irp offset, -72, -64, -56, -48, -40, -32, -24, -16, -8, 0, 8
    movq $0, \offset(%rsp) /* the block's address could hide a leak from there */
    .endr
    add $112, %rsp
    .cfi_def_cfa_offset 16
    .cfi_restore %rbp
    ret

    .cfi_restore_state
1:  lea 96(%rsp), %rsp
    .cfi_def_cfa_offset 16
    .cfi_restore %rbp
    ret
end_function lp_allocator_entry

/* Each stub calls a function's body and then returns, by way of lp_hook_exit, to its own entry of lp_stub_returns.
 * Calls and returns stay paired, so the processor predicts them, and a shadow stack accepts them.
 *
 * The frame has no size, but libgcc tells frames apart by their CFA, while libunwind takes that for the stack pointer.
 * So the CFA is raised by the stub's word of the second half of lp_stub_returns, which the personality routine sets. */
#define OFFSET_IN_STUB 0x80, 0, 0x3f, 0x1a /* breg16 0; lit15; and */
#define START_OF_STUB 0x80, 0, 0x09, 0xf0, 0x1a /* breg16 0; const1s -16; and */
#define STACK_POINTER 0x77, 0, OFFSET_IN_STUB, 0x3a, 0x2a, 0x33, 0x24, 0x22 /* rsp + ((offset >= 10) << 3) */
#define RETURN_SLOT START_OF_STUB, 0x23, 10, 0x12, 0x34, 0x1c, 0x94, 4, 0x22 /* start + 10 + the 4 bytes before that */
#define IN_SECOND_HALF 0x23, 0x80, 0x80, LP_STUB_COUNT * 8 >> 14
function lp_stubs
    .cfi_personality 0x9b, lp_stub_personality
    .cfi_escape 0x0f, 30, RETURN_SLOT, IN_SECOND_HALF, 0x06, STACK_POINTER, 0x22
    .cfi_escape 0x16, 7, 11, STACK_POINTER
    .cfi_escape 0x10, 16, 13, RETURN_SLOT
.set index, 0
    .rept LP_STUB_COUNT
    call *-24(%rsp)
    push lp_stub_returns + 8 * index(%rip)
    .byte 0xe9 /* jmp, always in its long form */
    .long lp_hook_exit - . - 4
    int3
    .set index, index + 1
    .endr
end_function lp_stubs

/* Each goes on to a function that looks at its caller, with the true return address in place. */
    .irp name, dlopen, dlmopen, dlsym, dlvsym
function lp_unmasked_\name
    push_registers rdi, rsi, rdx
    lea 24(%rsp), %rdi
    call lp_zone_unmask
    pop_registers rdx, rsi, rdi
    jmp *lp_real_\name(%rip)
end_function lp_unmasked_\name
    .endr

    .section .note.GNU-stack, "", @progbits
