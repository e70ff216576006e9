// For registers.c, on arm64. The ABI leaves x16 and x17 to whatever lies between a call and its function.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>

#include "assembly.h"

// The general registers; the floating-point status; and SVE's vectors and predicates, or without that the plain
// vectors.
struct state {
    _Alignas(64) uint64_t general[31];
    uint64_t status;
    uint8_t predicates[16 * 32], vectors[32 * 256];
};

enum {
    GENERAL_COUNT = 28
};

struct state given, at_entry, at_return;
int has_sve;

// clang-format off
#define SIXTEEN "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define FROM_18 "18,19,20,21,22,23,24,25,26,27,28,29"
#define MOVE_ALL(move, state)                                                                                          \
    ".arch_extension sve\nadrp x16, " state "; add x16, x16, :lo12:" state "\n"                                        \
    ".set at, 0\n.irp n," SIXTEEN "," FROM_18 "\n" move " x\\n, [x16, at]\n.set at, at + 8\n.endr\n"                   \
    "adrp x17, has_sve; ldr w17, [x17, :lo12:has_sve]; cbz w17, 1f; add x17, x16, 256\n"                               \
    ".irp n," SIXTEEN "\n" move " p\\n, [x17, \\n, mul vl]\n.endr\nadd x17, x16, 768\n"                                \
    ".irp n," SIXTEEN ",16,17," FROM_18 ",30,31\n" move " z\\n, [x17, \\n, mul vl]\n.endr\nb 2f\n1:\n"                 \
    ".irp n," SIXTEEN ",16,17," FROM_18 ",30,31\n" move " q\\n, [x16, 768 + \\n * 16]\n.endr\n2:\n"
#define STORE(to) MOVE_ALL("str", to) "mrs x17, fpsr; str x17, [x16, 248]\n"
#define KEPT(move)                                                                                                     \
    ".irp n," FROM_18 ",30\n" move " x\\n, [sp, (\\n - 17) * 8]\n.endr\n"                                              \
    ".irp n,8,9,10,11,12,13,14,15\n" move " d\\n, [sp, (\\n + 6) * 8]\n.endr\n"
#define PROBE STORE("at_entry") "ret"
#define CALL_FILLED                                                                                                    \
    "str x0, [sp, -176]!\n" KEPT("str") MOVE_ALL("ldr", "given") "ldr x17, [x16, 248]; msr fpsr, x17\n"                \
    "ldr x16, [sp]; blr x16\n" STORE("at_return") KEPT("ldr") "add sp, sp, 176; ret"
// clang-format on

static inline void fill(uint64_t seed) {
    has_sve = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
    for (size_t at = 0; at < sizeof given; at += sizeof seed) {
        seed = seed * 6364136223846793005U + 1;
        __builtin_memcpy((char *)&given + at, &(uint64_t){seed ^ seed >> 29}, sizeof seed);
    }
    given.status &= 0x1f;
}
