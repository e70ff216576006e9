// A system call that checks that the kernel leaves the registers of its arguments alone, for x86-64.
#pragma once

#include "testing.h"

static inline long enter_kernel_watching_registers(long number, long first, long second, long third, long fourth) {
    long rdi = first, rsi = second, rdx = third;
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = 0;
    register long r9 __asm__("r9") = 8;
    double vector = 1.5;
    __asm__ volatile("syscall"
                     : "+a"(number), "+D"(rdi), "+S"(rsi), "+d"(rdx), "+r"(r10), "+r"(r8), "+r"(r9), "+x"(vector)
                     :
                     : "rcx", "r11", "memory");
    CHECK(rdi == first && rsi == second && rdx == third && r10 == fourth && r8 == 0 && r9 == 8 && vector == 1.5);
    return number;
}
