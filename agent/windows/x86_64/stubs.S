/* The way into and out of a hooked function (agent/windows/seam/stubs.h, wire/windows/x86_64/thunk.h). Every register
 * survives both: a compiler lets a caller keep values in any that the function itself leaves alone. */

/* The fields of a struct lp_hooked_call, from the frame pointer. */
#define CALL -96
#define COPY_SIZE -24
#define BODY -16
#define CALLERS_FRAME 24

    .macro each_register operation
    \operation rcx, 0
    \operation rdx, 1
    \operation r8, 2
    \operation r9, 3
    \operation r10, 6
    \operation r11, 7
    \operation rax, 8
    .endm

    .macro save name, index
    mov %\name, CALL + 8 * \index(%rbp)
    .endm

    .macro restore name, index
    mov CALL + 8 * \index(%rbp), %\name
    .endm

    .macro call_with_registers handler
    lea CALL(%rbp), %rcx
    lea -32(%rcx), %rsp
    and $-16, %rsp
    call \handler
    .endm

    .macro return
    lea (%rbp), %rsp
    pop %rbp
    ret
    .endm

    .text
    .globl lp_hook_entry, lp_hook_return
    .def lp_hook_entry; .scl 2; .type 32; .endef
    .balign 16
    .seh_proc lp_hook_entry
lp_hook_entry:
    .seh_stackalloc 8 /* leads past the thunk, which has no unwind information, to the function's caller */
    push %rbp
    .seh_pushreg %rbp
    mov %rsp, %rbp
    .seh_setframe %rbp, 0
    .seh_endprologue
    .seh_handler lp_wrapper_unwind, @unwind

    lea CALL(%rbp), %rsp
    each_register save
    .irp index, 4, 5
    mov CALLERS_FRAME + 8 * \index(%rbp), %rax
    save rax, \index
    .endr
    call_with_registers lp_wrapper_enter
    test %al, %al
    jnz 1f
    each_register restore
    return

1:  mov COPY_SIZE(%rbp), %rcx
    lea CALL(%rbp), %rsp
    sub %rcx, %rsp
    and $-16, %rsp
2:  mov CALLERS_FRAME - 8(%rbp, %rcx), %rax
    mov %rax, -8(%rsp, %rcx)
    sub $8, %rcx
    jg 2b
    each_register restore
    call *BODY(%rbp)
lp_hook_return:
    each_register save
    call_with_registers lp_wrapper_leave
    each_register restore
    test %rsp, %rsp
    return
    .seh_endproc
