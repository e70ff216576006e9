// usage: floors deep THREADS PAIRS | spin | clock | ordered-clock | signal
// Prints the nanoseconds of its own CPU time for one of a thing, for scripts/bench.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "cycle_counter.h"
#include "testing.h"

static long pairs_per_thread;
static volatile uint64_t sink;

// With the three frames that start a thread, malloc is called at depth 32.
FRAME static void descend(int levels) {
    for (long i = 0; levels == 0 && i < pairs_per_thread; i++)
        free(keep(malloc(16 + (size_t)(i & 3) * 16)));
    if (levels > 0)
        descend(levels - 1);
    sink = 0;
}

static void *allocate_deep_down(void *unused) {
    descend(28);
    return unused;
}

static long run_threads(long count, long pairs) {
    pthread_t threads[16];
    CHECK(count > 0 && count <= 16);
    pairs_per_thread = pairs / count;
    if (count == 1)
        descend(27);
    for (long i = 0; count > 1 && i < count; i++)
        CHECK(pthread_create(threads + i, NULL, allocate_deep_down, NULL) == 0);
    for (long i = 0; count > 1 && i < count; i++)
        pthread_join(threads[i], NULL);
    return pairs_per_thread * count;
}

static long read_clock(int is_ordered) {
    long count = 0;
    for (; count < 10000000; count++)
        sink = is_ordered ? lp_cycles_ordered() : lp_cycles();
    return count;
}

// It calls nothing that limpet hooks, so all of limpet's time here is its sampler's.
FRAME static long spin(int levels) {
    uint64_t count = levels > 0 ? (uint64_t)spin(levels - 1) : 0;
    for (long i = 0; levels == 0 && i < 8000000000; i++)
        sink = ++count;
    sink = 0;
    return (long)count;
}

static void note(int number) {
    sink = (uint64_t)number;
}

static long take_signals(void) {
    long count = 0;
    for (signal(SIGUSR1, note); count < 100000; count++)
        raise(SIGUSR1);
    return count;
}

static double cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    CHECK(argc == 2 || argc == 4);
    double start = cpu_time();
    long count = argc == 4                        ? run_threads(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10))
                 : strcmp(argv[1], "spin") == 0   ? spin(27)
                 : strcmp(argv[1], "signal") == 0 ? take_signals()
                                                  : read_clock(strcmp(argv[1], "ordered-clock") == 0);
    printf("%f\n", (cpu_time() - start) / (double)count);
    return 0;
}
