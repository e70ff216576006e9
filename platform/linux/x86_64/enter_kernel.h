/* A system call without libc, on x86-64. Context: signal-safe. */
#pragma once

enum {
    LP_SYSTEM_CALL_SIZE = 2
};

static inline __attribute__((always_inline)) long lp_enter_kernel(long number, const long arguments[6]) {
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
