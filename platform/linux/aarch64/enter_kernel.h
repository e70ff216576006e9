/* A system call without libc, on arm64. Context: signal-safe. */
#pragma once

enum {
    LP_SYSTEM_CALL_SIZE = 4
};

static inline __attribute__((always_inline)) long lp_enter_kernel(long number, const long arguments[6]) {
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0), "+r"(x8) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}
