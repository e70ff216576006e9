// Named threads allocate, resize and free one another's blocks, so that addresses pass between them all the time.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <threads.h>

#include "testing.h"

enum {
    ROUNDS = 100000
};

static _Atomic(void *) shelf[8];

FRAME static void trade(void) {
    for (int i = 0; i < ROUNDS; i++) {
        void *theirs = atomic_exchange(&shelf[i % 8], malloc(2000));
        free(realloc(theirs, 3000));
    }
}

static void *named_by_itself(void *argument) {
    prctl(PR_SET_NAME, "self-named");
    trade();
    return argument;
}

static void *named_by_creator(void *barrier) {
    trade();
    pthread_barrier_wait(barrier);
    return NULL;
}

static int iso_thread(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), "iso");
    trade();
    return 0;
}

int main(void) {
    pthread_t first, second;
    thrd_t third;
    pthread_barrier_t named;
    pthread_barrier_init(&named, NULL, 2);
    CHECK(pthread_create(&first, NULL, named_by_itself, NULL) == 0);
    CHECK(pthread_create(&second, NULL, named_by_creator, &named) == 0 && pthread_setname_np(second, "given") == 0);
    CHECK(thrd_create(&third, iso_thread, NULL) == thrd_success);
    pthread_barrier_wait(&named);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    thrd_join(third, NULL);
    for (int i = 0; i < 8; i++)
        free(shelf[i]);
    return 0;
}
