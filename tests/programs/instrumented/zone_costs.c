// usage: zone_costs COUNT
// Prints the nanoseconds that a zone takes, by the thread's CPU clock and by the wall clock, for scripts/bench.
// With the macro TRACY_API, it is a zone of Tracy's C API; with LIMPET_DISABLE, there is none.
#include <limpet.h>
#include <stdio.h>

#include "../testing.h"
#include "tracy_calls.h"

static volatile long sink;

FRAME static void timed(long i) {
#ifdef TRACY_API
    static const struct source source = {"zone", __func__, __FILE__, __LINE__, 0};
    struct zone zone = TRACY(emit_zone_begin_callstack)(&source, 0, 1);
    sink = i;
    TRACY(emit_zone_end)(zone);
#else
    LIMPET_ZONE("zone");
    sink = i;
#endif
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    long count = strtol(argv[1], NULL, 10);
    LIMPET_ENABLE(argc == 2);
#ifdef TRACY_API
    while (!TRACY(connected)())
        usleep(1000);
#endif
    double cpu = read_clock(CLOCK_THREAD_CPUTIME_ID), wall = read_clock(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++)
        timed(i);
    printf("%f %f\n", (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu) / (double)count,
           (read_clock(CLOCK_MONOTONIC) - wall) / (double)count);
    fflush(stdout);
    _exit(0); // Tracy's client would wait for its viewer's questions
}
