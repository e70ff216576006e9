#include <cpuid.h>

#include "hooked_call.h"

enum {
    SSE_AVX_AND_AVX512 = 0xe6,
    HEADER_OFFSET = 512,
    HEADER_SIZE = 64
};

/* cpuid is slow in a virtual machine, so it is asked once. */
static bool has_xsave(void) {
    static _Atomic int answer;
    unsigned eax, ebx, features, edx;
    if (!answer) {
        __cpuid(1, eax, ebx, features, edx);
        answer = features & bit_OSXSAVE ? 1 : -1;
    }
    return answer > 0;
}

void lp_vectors_save(struct lp_vector_state *state) {
    for (size_t at = HEADER_OFFSET; at < HEADER_OFFSET + HEADER_SIZE; at += sizeof(uint64_t))
        *(volatile uint64_t *)&state->bytes[at] = 0;
    if (has_xsave())
        __asm__ volatile("xsave64 %0" : "+m"(*state) : "a"(SSE_AVX_AND_AVX512), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(*state));
}

void lp_vectors_restore(const struct lp_vector_state *state) {
    if (has_xsave())
        __asm__ volatile("xrstor64 %0" : : "m"(*state), "a"(SSE_AVX_AND_AVX512), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*state));
}
