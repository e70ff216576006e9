// Keeps the optimiser from changing what a test looks for.
#pragma once

// A function that stays on the stack under its own name.
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

INLINED void *keep(void *block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}
