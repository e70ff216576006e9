/* Runs in the other process (injector/linux/thread_state.h). It calls the function, and tells its tracer so by a
 * SIGCHLD. Should that have died, the signal does no harm, and the frame above restores the thread. A trap would do
 * harm: the kernel resets the program's action for it, if that is blocked or ignored. */
#include <sys/syscall.h>

#define SIGCHLD 17
#define SIG_UNBLOCK 1

    .macro enter_kernel number
    mov $\number, %eax
    syscall
    .endm

    .section .rodata
    .globl lp_remote_call_start, lp_remote_call_end
lp_remote_call_start:
    call *%rax
    mov %rax, %rbx
    enter_kernel SYS_getpid
    mov %eax, %edi
    enter_kernel SYS_gettid
    mov %eax, %esi
    mov $SIGCHLD, %edx
    enter_kernel SYS_tgkill
    push $1 << (SIGCHLD - 1)
    mov $SIG_UNBLOCK, %edi
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
    enter_kernel SYS_rt_sigprocmask
    pop %rax
    enter_kernel SYS_rt_sigreturn
    .balign 8
lp_remote_call_end:

    .section .note.GNU-stack, "", @progbits
