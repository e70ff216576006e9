/* Runs in the other process (injector/linux/thread_state.h). It calls the function, and tells its tracer so by a
 * SIGCHLD, as injector/linux/x86_64/remote_call.S explains. */
#include <sys/syscall.h>

#define SIGCHLD 17
#define SIG_UNBLOCK 1

    .macro enter_kernel number
    mov x8, \number
    svc 0
    .endm

    .section .rodata
    .balign 8
    .globl lp_remote_call_start, lp_remote_call_end
lp_remote_call_start:
    blr x9
    mov x19, x0
    enter_kernel SYS_gettid
    mov x1, x0
    enter_kernel SYS_getpid
    mov x2, SIGCHLD
    enter_kernel SYS_tgkill
    mov x0, 1 << (SIGCHLD - 1)
    str x0, [sp] /* the frame begins with a siginfo_t that nothing reads */
    mov x0, SIG_UNBLOCK
    mov x1, sp
    mov x2, 0
    mov x3, 8
    enter_kernel SYS_rt_sigprocmask
    enter_kernel SYS_rt_sigreturn
    .balign 8
lp_remote_call_end:

    .section .note.GNU-stack, "", %progbits
