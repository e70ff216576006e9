// What the test programs share. They print nothing through stdio unless they must, since its buffers are allocations.
#pragma once

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "frames.h"

#define CHECK(condition) ((condition) ? (void)0 : _exit(100 + __LINE__ % 100))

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
