// usage: overheads call|lock|threaded-lock|heap COUNT [COMMAND]
// Does one cheap thing many times, for scripts/bench. A command runs first, once a million blocks are live.
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "testing.h"

static volatile long sink;

FRAME long hooked(long value) {
    return (value * 3) ^ (value >> 2);
}

static void *idle(void *unused) {
    pause();
    return unused;
}

// Blocks of 16 to 256 bytes, each of which lives for a while.
static void use_heap(long count) {
    static void *live[1024];
    for (long i = 0; i < count; i++) {
        free(live[i & 1023]);
        live[i & 1023] = keep(malloc(16 + (size_t)(i * 40 % 241)));
    }
}

static void run_with_full_heap(const char *command) {
    for (long i = 0; i < 1000000; i++)
        keep(malloc(48));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    CHECK(system(command) == 0);
}

int main(int argc, char **argv) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    CHECK(argc == 3 || argc == 4);
    if (argc == 4)
        run_with_full_heap(argv[3]);
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "threaded-lock") == 0)
        pthread_create(&thread, NULL, idle, NULL);
    if (strcmp(argv[1], "heap") == 0) {
        use_heap(count);
        return 0;
    }
    if (strcmp(argv[1], "call") == 0) {
        for (long i = 0; i < count; i++)
            sink = hooked(i);
        return 0;
    }
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&lock);
        sink = i;
        pthread_mutex_unlock(&lock);
    }
    return 0;
}
