// usage: sanitized [overflow|leak|race|undefined|segv]
// Allocates and computes on two threads, and then makes the mistake that a sanitizer is to find.
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

static char *volatile kept;
static volatile int shared;
static atomic_int has_written;

FRAME static void churn(void) {
    for (int i = 0; i < 1000; i++)
        free(keep(malloc(100)));
}

FRAME static void spin(void) {
    burn(200);
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    churn();
    spin();
    return unused;
}

static void *write_first(void *unused) {
    shared = 1;
    atomic_store_explicit(&has_written, 1, memory_order_relaxed);
    return unused;
}

static void race(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_first, NULL);
    while (!atomic_load_explicit(&has_written, memory_order_relaxed))
        usleep(1000);
    shared = 2;
    pthread_join(thread, NULL);
}

static void *leak(void *unused) {
    kept = malloc(77);
    kept = NULL;
    return unused;
}

static void on_a_thread(void *(*function)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    const char *mistake = argc > 1 ? argv[1] : "";
    on_a_thread(work);
    if (fork() == 0)
        _exit(3);
    int status;
    wait(&status);
    printf("the child gave %d\n", WEXITSTATUS(status));
    fflush(stdout);

    if (strcmp(mistake, "overflow") == 0) {
        kept = malloc(8);
        kept[argc + 6] = 1;
    } else if (strcmp(mistake, "leak") == 0) {
        on_a_thread(leak); // so that no live stack has a stale copy of the address
    } else if (strcmp(mistake, "race") == 0) {
        race();
    } else if (strcmp(mistake, "undefined") == 0) {
        shared = INT_MAX;
        shared += argc;
    } else if (strcmp(mistake, "segv") == 0) {
        *kept = 1; // NOLINT(clang-analyzer-core.NullDereference)
    }
    return 0;
}
