// A system call that checks that the kernel leaves the registers of its arguments alone, for arm64.
#pragma once

#include "testing.h"

static inline long enter_kernel_watching_registers(long number, long first, long second, long third, long fourth) {
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    register long x4 __asm__("x4") = 0;
    register long x5 __asm__("x5") = 8;
    register long x8 __asm__("x8") = number;
    double vector = 1.5;
    __asm__ volatile("svc 0"
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4), "+r"(x5), "+r"(x8), "+w"(vector)
                     :
                     : "memory");
    CHECK(x1 == second && x2 == third && x3 == fourth && x4 == 0 && x5 == 8 && vector == 1.5);
    return x0;
}
