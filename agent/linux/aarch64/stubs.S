/* The way into and out of a hooked function (agent/linux/seam/stubs.h, wire/linux/aarch64/thunk.h). Every register but
 * x16, x17 and the flags survives both: gcc lets a caller keep values in any other that the function leaves alone.
 *
 * There is no note that claims BTI, so the agent's code is not guarded, and needs no landing pads. */
#include "agent/linux/function_macros.inc"
#include "stub_layout.h"

#define CALL_SIZE 176 /* of a struct lp_hooked_call */
#define BODY 24
#define STUB 168

    .macro each_pair move
    \move x0, x1, [sp, 32]
    \move x2, x3, [sp, 48]
    \move x4, x5, [sp, 64]
    \move x6, x7, [sp, 80]
    \move x8, x9, [sp, 96]
    \move x10, x11, [sp, 112]
    \move x12, x13, [sp, 128]
    \move x14, x15, [sp, 144]
    .endm

/* Builds a struct lp_hooked_call, and passes it to `handler`. */
    .macro call_with_registers handler
    mov x16, sp
    stp x29, x30, [sp, -CALL_SIZE]!
    .cfi_def_cfa_offset CALL_SIZE
    .cfi_offset x29, -CALL_SIZE
    .cfi_offset x30, -CALL_SIZE + 8
    mov x29, sp
    stp x16, x17, [sp, 16]
    each_pair stp
    str x18, [sp, 160]
    mov x0, sp
    bl \handler
    .endm

    .macro restore_registers
    each_pair ldp
    ldr x18, [sp, 160]
    ldp x29, x30, [sp], CALL_SIZE
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    .endm

/* Within a stub, x30 always leads to its second instruction, but perhaps with a callee's signature. An expression
 * cannot read the program counter, so it goes by that.
 *
 * The frame has no size, but libgcc tells frames apart by their CFA, while libunwind takes that for the stack pointer.
 * So the CFA is raised by the stub's word of the second half of lp_stub_returns, which the personality routine sets. */
#define BRANCH_OFFSET 0x23, 8, 0x94, 4, 0x08, 38, 0x24, 0x08, 36, 0x25 /* that of the instruction 8 bytes on */
#define RETURN_SLOT LP_UNSIGNED_LINK, 0x12, BRANCH_OFFSET, 0x22
#define IN_SECOND_HALF 0x23, 0x80, 0x80, LP_STUB_COUNT * 8 >> 14
#define STACK_POINTER 0x8f, 0
    .macro cfi_of_stub
    .cfi_escape 0x0f, 28, RETURN_SLOT, IN_SECOND_HALF, 0x06, STACK_POINTER, 0x22
    .cfi_escape 0x16, 31, 2, STACK_POINTER
    .cfi_escape 0x10, 30, 20, RETURN_SLOT
    .endm

    .text

/* x17 is the function's body. */
function lp_hook_entry
    call_with_registers lp_zone_enter
    tst w0, 0xff
    ldr x16, [sp, STUB]
    ldr x17, [sp, BODY]
    restore_registers
    b.ne 1f
    br x17
1:  add x30, x16, LP_STUB_CALL_SIZE
    cfi_of_stub
    br x16
end_function lp_hook_entry

function lp_hook_exit
    .cfi_remember_state
    cfi_of_stub
    ldr w16, [x30, 8]
    ubfiz x16, x16, 2, 26
    ldr x30, [x30, x16]
    .cfi_restore_state
    call_with_registers lp_zone_leave
    restore_registers
    ret
end_function lp_hook_exit

/* From a heap thunk (agent/linux/hooks/allocator_hooks.h), with the function's body in x17. It calls that itself, and
 * the struct lp_hooked_call stays on the stack meanwhile. */
function lp_allocator_entry
    .cfi_personality 0x1b, lp_allocator_unwind
    call_with_registers lp_allocator_enter
    tst w0, 0xff
    ldr x17, [sp, BODY]
    .cfi_remember_state
    b.eq 1f

    each_pair ldp
    ldr x18, [sp, 160]
    ldr x29, [sp]
    blr x17
    sub sp, sp, CALL_SIZE
    .cfi_adjust_cfa_offset CALL_SIZE
    each_pair stp
    str x18, [sp, 160]
    mov x1, x0
    add x0, sp, CALL_SIZE
    bl lp_allocator_leave
    each_pair ldp
    ldr x18, [sp, 160]
    .irp offset, 32, 48, 64, 80, 96, 112, 128, 144
    stp xzr, xzr, [sp, \offset] /* the block's address could hide a leak from there */
    .endr
    add sp, sp, CALL_SIZE
    .cfi_adjust_cfa_offset -CALL_SIZE
    ldp x29, x30, [sp], CALL_SIZE
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret

    .cfi_restore_state
1:  restore_registers
    br x17
end_function lp_allocator_entry

/* Each stub calls a function's body and then returns, by way of lp_hook_exit, to its own entry of lp_stub_returns.
 * Calls and returns stay paired, so the processor predicts them, and a guarded control stack accepts them. */
function lp_stubs
    .cfi_personality 0x9b, lp_stub_personality
    cfi_of_stub
.set index, 0
    .rept LP_STUB_COUNT
    blr x17
    adr x30, . /* a function may return by another register */
    b lp_hook_exit
    b lp_stub_returns + 8 * index + 8 /* never run; as data, it would cost two mapping symbols */
    .set index, index + 1
    .endr
end_function lp_stubs

/* Each goes on to a function that looks at its caller, with the true return address in place. */
    .irp name, dlopen, dlmopen, dlsym, dlvsym
function lp_unmasked_\name
    stp x0, x1, [sp, -32]!
    .cfi_def_cfa_offset 32
    stp x2, x30, [sp, 16]
    .cfi_offset x30, -8
    add x0, sp, 24
    bl lp_zone_unmask
    ldp x2, x30, [sp, 16]
    .cfi_restore x30
    ldp x0, x1, [sp], 32
    .cfi_def_cfa_offset 0
    adrp x16, lp_real_\name
    ldr x16, [x16, :lo12:lp_real_\name]
    br x16
end_function lp_unmasked_\name
    .endr

    .section .note.GNU-stack, "", %progbits
