// For registers.c, on x86-64.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "assembly.h"

// The general registers, and then what xsave stores: x87, SSE, AVX and AVX-512, as far as the processor has them.
struct state {
    _Alignas(64) uint64_t general[16];
    uint8_t extended[4096];
};

struct state given, at_entry, at_return;

#define EACH_GENERAL(line)                                                                                             \
    ".set at, 0\n.irp r,rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15\n" line "\n.set at, at + 8\n.endr\n"
#define LOAD(from) EACH_GENERAL("mov " from "+at(%rip), %\\r")
#define EXTENDED(instruction, state) "mov $0xe7, %eax; xor %edx, %edx; " instruction " " state "+128(%rip)\n"
#define STORE(to) EACH_GENERAL("mov %\\r, " to "+at(%rip)") EXTENDED("xsave", to) LOAD(to)
#define PROBE STORE("at_entry") "ret"
// clang-format off
#define CALL_FILLED                                                                                                    \
    ".irp r,rbx,rbp,r12,r13,r14,r15,rdi\npush %\\r\n.endr\n" EXTENDED("xrstor", "given") LOAD("given")                 \
    "call *(%rsp)\n" STORE("at_return") "fninit\n.irp r,rdi,r15,r14,r13,r12,rbp,rbx\npop %\\r\n.endr\nret"
// clang-format on

enum {
    GENERAL_COUNT = 15,
    X87_TAGS = 4,
    X87_VALUES = 32,
    VALUES_END = 416,
    IN_USE = 512,
    HEADER_END = 576
};

static inline void fill(uint64_t seed) {
    __asm__ volatile("xsave %0" : "+m"(given.extended) : "a"(0xe7), "d"(0));
    uint32_t enabled;
    __asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    for (size_t i = 0; i < sizeof given; i++) {
        size_t at = i - sizeof given.general;
        if (i < sizeof given.general || (at >= X87_VALUES && at < VALUES_END) || at >= HEADER_END)
            ((uint8_t *)&given)[i] = (uint8_t)((seed = seed * 6364136223846793005U + 1) >> 56);
    }
    given.extended[X87_TAGS] = 0xff;
    given.extended[IN_USE] = enabled & 0xe7;
}
