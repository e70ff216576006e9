// What the test programs share. They print nothing through stdio unless they must, since its buffers are allocations.
#pragma once

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A function that stays on the stack under its own name.
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

#define CHECK(condition) ((condition) ? (void)0 : _exit(100 + __LINE__ % 100))

INLINED void *keep(void *block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

INLINED long cpu_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Uses this much of the thread's CPU time, nearly all of it in the calling function.
INLINED void burn(long milliseconds) {
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (int i = 0; i < 300000; i++)
            __asm__ volatile("");
}
