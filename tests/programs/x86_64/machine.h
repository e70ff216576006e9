// What the test programs cannot say in C, for x86-64.
#pragma once

#include <asm/hwcap2.h>
#include <stdint.h>
#include <sys/auxv.h>

#include "assembly.h"

#define TRAP "int3"
#define CALL_OF_PAUSE SYS_pause

#define RETURN_ARGUMENT "mov %edi,%eax; ret"
#define SUM_UP_TO_ARGUMENT "xor %eax,%eax; 1: add %edi,%eax; dec %edi; jnz 1b; ret"
#define RETURN_STORED "mov stored(%rip),%eax; ret"
#define JUMP_TO_SUM_UNLESS_ZERO "test %edi,%edi; jz 1f; jmp hot_sum; 1: mov $-1,%eax; ret"
#define SPIN_ON_ARGUMENT ".cfi_startproc; nop; 1: mov (%rdi), %eax; test %eax, %eax; jz 1b; ret; .cfi_endproc"
#define CALL_LEAF_BY_OTHER_REGISTER                                                                                    \
    ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"                                       \
    "mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-256, %rsp; call leaf\n"                                         \
    "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc"

// The bytes of void *code(size_t size, void *(*allocate)(size_t), const void *junk):
//     push %rbp; mov %rdx, %rbp; mov $65536, %ecx; 1: dec %ecx; jnz 1b; call *%rsi; pop %rbp; ret
#define CALL_WITH_JUNK_FRAME 0x55, 0x48, 0x89, 0xd5, 0xb9, 0, 0, 1, 0, 0xff, 0xc9, 0x75, 0xfc, 0xff, 0xd6, 0x5d, 0xc3

// And of void code(void (*callback)(void)): push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
#define CALL_WITH_FRAME 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3

static inline long enter_kernel(long number, const void *first, void *second) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
    return number;
}

static inline int can_set_thread_pointer(void) {
    return (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
}

static inline uintptr_t swap_thread_pointer(uintptr_t pointer) {
    uintptr_t old;
    __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(old) : "r"(pointer) : "memory");
    return old;
}

// Leaves the complement of the first in a general register, and that of the second in a vector register.
static inline __attribute__((always_inline)) void spin_with_complements(uintptr_t first, uintptr_t second,
                                                                        volatile int *ready) {
    __asm__ volatile("not %0; not %1; movq %1, %%xmm9; xor %1, %1; movl $1, (%2); 1: pause; jmp 1b"
                     : "+&r"(first), "+&r"(second)
                     : "r"(ready)
                     : "xmm9", "memory");
}
