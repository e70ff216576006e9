// What the test programs cannot say in C, for arm64.
#pragma once

#include <stdint.h>

#include "assembly.h"

#define TRAP "brk 0"
#define CALL_OF_PAUSE SYS_ppoll

#define RETURN_ARGUMENT "add w0, w0, 0; ret"
#define SUM_UP_TO_ARGUMENT "mov w1, 0; 1: add w1, w1, w0; subs w0, w0, 1; b.ne 1b; mov w0, w1; ret"
#define RETURN_STORED "ldr w0, stored; ret"
#define JUMP_TO_SUM_UNLESS_ZERO "cbnz w0, hot_sum; mov w0, -1; ret"
#define SPIN_ON_ARGUMENT ".cfi_startproc; 1: ldr w1, [x0]; cbz w1, 1b; mov w0, w1; ret; .cfi_endproc"
#define CALL_LEAF_BY_OTHER_REGISTER                                                                                    \
    ".cfi_startproc; stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"    \
    "mov x19, sp; .cfi_def_cfa_register x19; and sp, x19, -256; bl leaf\n"                                             \
    "mov sp, x19; ldp x19, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x19; .cfi_restore x30; ret; .cfi_endproc"

// The bytes of void *code(size_t size, void *(*allocate)(size_t), const void *junk):
//     stp x29, x30, [sp, -16]!; mov x29, x2; mov w3, 65536; 1: subs w3, w3, 1; b.ne 1b; blr x1
//     ldp x29, x30, [sp], 16; ret
#define CALL_WITH_JUNK_FRAME                                                                                           \
    0xfd, 0x7b, 0xbf, 0xa9, 0xfd, 0x03, 0x02, 0xaa, 0x23, 0x00, 0xa0, 0x52, 0x63, 0x04, 0x00, 0x71, 0xe1, 0xff, 0xff,  \
        0x54, 0x20, 0x00, 0x3f, 0xd6, 0xfd, 0x7b, 0xc1, 0xa8, 0xc0, 0x03, 0x5f, 0xd6

// And of void code(void (*callback)(void)), which has locals above its frame record:
//     stp x29, x30, [sp, -48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 48; ret
#define CALL_WITH_FRAME                                                                                                \
    0xfd, 0x7b, 0xbd, 0xa9, 0xfd, 0x03, 0x00, 0x91, 0x00, 0x00, 0x3f, 0xd6, 0xfd, 0x7b, 0xc3, 0xa8, 0xc0, 0x03, 0x5f,  \
        0xd6

static inline long enter_kernel(long number, const void *first, void *second) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = (long)first, x1 __asm__("x1") = (long)second;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
    return x0;
}

static inline int can_set_thread_pointer(void) {
    return 1;
}

static inline uintptr_t swap_thread_pointer(uintptr_t pointer) {
    uintptr_t old;
    __asm__ volatile("mrs %0, tpidr_el0; msr tpidr_el0, %1" : "=&r"(old) : "r"(pointer) : "memory");
    return old;
}

// Leaves the complement of the first in a general register, and that of the second in a vector register.
static inline __attribute__((always_inline)) void spin_with_complements(uintptr_t first, uintptr_t second,
                                                                        volatile int *ready) {
    __asm__ volatile("mvn %0, %0; mvn %1, %1; fmov d19, %1; mov %1, 1; str %w1, [%2]; 1: b 1b"
                     : "+&r"(first), "+&r"(second)
                     : "r"(ready)
                     : "v19", "memory");
}
