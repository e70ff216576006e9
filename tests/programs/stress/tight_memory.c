// Limits its own address space and data, and then needs most of them for threads and a buffer.
// may-warn: no-room
// scanned: no
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "testing.h"

enum {
    THREADS = 200
};
static pthread_barrier_t all_are_up;

static void *meet(void *unused) {
    pthread_barrier_wait(&all_are_up);
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all_are_up, NULL, THREADS + 1);
    setrlimit(RLIMIT_AS, &(struct rlimit){512 << 20, 512 << 20});
    setrlimit(RLIMIT_DATA, &(struct rlimit){500 << 20, 500 << 20});
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, meet, NULL) == 0);
    void *buffer = keep(malloc(400 << 20));
    printf("has its buffer: %d\n", buffer != NULL);
    free(buffer);
    burn(20);
    meet(NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
