/* Runs from a copy in another process, with a struct lp_ticket as its argument. It loads the agent and jumps to its
 * only export, so the agent needs no DllMain and starts outside the loader's lock. */
    .section .rdata, "dr"
    .globl lp_loader_code, lp_loader_code_end
lp_loader_code:
    push %rbx
    sub $32, %rsp
    mov %rcx, %rbx
    lea 24(%rbx), %rcx
    call *(%rbx)
    test %rax, %rax
    jz 1f
    mov %rax, %rcx
    mov $1, %edx
    call *8(%rbx)
    test %rax, %rax
    jz 1f
    mov %rbx, %rcx
    add $32, %rsp
    pop %rbx
    jmp *%rax
1:  call *16(%rbx)
    add $6, %eax
    add $32, %rsp
    pop %rbx
    ret
lp_loader_code_end:
