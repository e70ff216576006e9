/* The monotonic clock, which agents and the collector share. Context: any thread; takes no lock. */
#pragma once

#include <stdint.h>
#include <windows.h>

static inline uint64_t lp_performance_time(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    uint64_t ticks = (uint64_t)count.QuadPart, second = (uint64_t)rate.QuadPart;
    return ticks / second * 1000000000 + ticks % second * 1000000000 / second;
}
