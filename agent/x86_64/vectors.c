#include <cpuid.h>

#include "agent/zones.h"

enum {
    SSE_AVX_AND_AVX512 = 0xe6,
    HEADER_OFFSET = 512,
    HEADER_SIZE = 64
};

static bool has_xsave;

void lp_vectors_prepare(void) {
    unsigned eax, ebx, features, edx;
    __cpuid(1, eax, ebx, features, edx);
    has_xsave = features & bit_OSXSAVE;
}

void lp_vectors_save(struct lp_vector_state *state) {
    for (size_t at = HEADER_OFFSET; at < HEADER_OFFSET + HEADER_SIZE; at += sizeof(uint64_t))
        *(volatile uint64_t *)&state->bytes[at] = 0;
    if (has_xsave)
        __asm__ volatile("xsave64 %0" : "+m"(*state) : "a"(SSE_AVX_AND_AVX512), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(*state));
}

void lp_vectors_restore(const struct lp_vector_state *state) {
    if (has_xsave)
        __asm__ volatile("xrstor64 %0" : : "m"(*state), "a"(SSE_AVX_AND_AVX512), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*state));
}
