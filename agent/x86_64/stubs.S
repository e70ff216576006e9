/* The way into and out of a hooked function (agent/stubs.h, wire/x86_64/thunk.h). Every register survives both: gcc
 * lets a caller keep values in any that the function itself leaves alone. */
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

    .macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    .endm

    .macro end_function name
    .cfi_endproc
    .size \name, . - \name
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

/* Each stub calls a function's body and then returns, by way of lp_hook_exit, to its own entry of lp_stub_returns.
 * Calls and returns stay paired, so the processor predicts them, and a shadow stack accepts them.
 *
 * The frame has no size, but libgcc tells frames apart by their CFA. So that is put 4 bytes too high, and the stack
 * pointer has a rule of its own. */
#define OFFSET_IN_STUB 0x80, 0, 0x3f, 0x1a /* breg16 0; lit15; and */
#define START_OF_STUB 0x80, 0, 0x09, 0xf0, 0x1a /* breg16 0; const1s -16; and */
function lp_stubs
    .cfi_personality 0x9b, lp_stub_personality
    /* CFA = rsp + 4 + ((offset >= 10) << 3) */
    .cfi_escape 0x0f, 11, 0x77, 4, OFFSET_IN_STUB, 0x3a, 0x2a, 0x33, 0x24, 0x22
    /* rsp = CFA - 4 */
    .cfi_escape 0x16, 7, 2, 0x34, 0x1c
    /* The return address is where the stub's push finds it: at start + 10 + the 4 bytes at start + 6. */
    .cfi_escape 0x10, 16, 13, START_OF_STUB, 0x23, 10, 0x12, 0x34, 0x1c, 0x94, 4, 0x22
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

    .section .note.GNU-stack, "", @progbits
