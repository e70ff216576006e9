// usage: at_limits lock|lock-later|lock-too-much|mappings|address-space|buffer|timers
// Works right up against a limit of the kernel's, and prints how far it got.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "testing.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB
};
static pthread_barrier_t has_started;

FRAME static void *allocate_and_stay(void *unused) {
    free(keep(malloc(10)));
    pthread_barrier_wait(&has_started);
    pause();
    return unused;
}

static int start_threads(int most, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    int count = 0;
    for (pthread_t thread; count < most && pthread_create(&thread, &attributes, allocate_and_stay, NULL) == 0; count++)
        pthread_barrier_wait(&has_started);
    return count;
}

static long number_in(const char *path, const char *format) {
    char line[256];
    long number = -1;
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file) && sscanf(line, format, &number) != 1)
        continue;
    fclose(file);
    return number;
}

static int is_resident(void *address) {
    unsigned char state = 0;
    return mincore((void *)((size_t)address & -(size_t)getpagesize()), 1, &state) == 0 && state & 1;
}

// Prints whether old and new memory have been filled in, and how many KiB are locked.
static void lock(int threads_before, int threads_after) {
    static char data[256 * KIB];
    CHECK(start_threads(threads_before, 128 * KIB) == threads_before);
    int result = mlockall(MCL_CURRENT | MCL_FUTURE);
    CHECK(start_threads(threads_after, 128 * KIB) == threads_after);
    char *later = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%d %d %d %ld\n", result ? errno : 0, is_resident(data + sizeof data / 2), is_resident(later),
           number_in("/proc/self/status", "VmLck: %ld"));
}

// Pages with different rights cannot share a mapping.
static void leave_mappings(long left) {
    long count = number_in("/proc/sys/vm/max_map_count", "%ld") - left, page = getpagesize();
    char *pages = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (long i = 0; i < count; i += 2)
        CHECK(mprotect(pages + i * page, page, PROT_READ) == 0);
}

FRAME static void allocate_afterwards(void) {
    for (int i = 0; i < 100000; i++)
        free(keep(malloc(10)));
}

static int count_megabytes(void) {
    int count = 0;
    while (keep(malloc(MIB)))
        count++;
    return count;
}

static int count_timers(void) {
    int count = 0;
    for (timer_t timer; timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0;)
        count++;
    return count;
}

int main(int argc, char **argv) {
    const char *way = argv[argc - 1];
    pthread_barrier_init(&has_started, NULL, 2);
    free(keep(malloc(10)));
    if (strcmp(way, "lock") == 0) {
        lock(0, 8);
    } else if (strcmp(way, "lock-later") == 0) {
        lock(8, 0);
    } else if (strcmp(way, "lock-too-much") == 0) {
        keep(malloc(16 * (size_t)MIB));
        lock(0, 0);
    } else if (strcmp(way, "mappings") == 0) {
        leave_mappings(4000);
        printf("%d\n", start_threads(__INT_MAX__, 128 * KIB));
    } else if (strcmp(way, "timers") == 0) {
        start_threads(400, 128 * KIB);
        printf("%d\n", count_timers());
    } else if (strcmp(way, "buffer") == 0) {
        start_threads(40, 128 * KIB);
        printf("%d\n", count_megabytes());
        allocate_afterwards();
    } else {
        printf("%d\n", start_threads(__INT_MAX__, 4 * (size_t)MIB));
        allocate_afterwards();
    }
    return 0;
}
