// A program whose runs differ by known amounts. Its arguments are pairs of a job and an amount, done in order.
#include <pthread.h>
#include <string.h>

#include "testing.h"

static FRAME void churn(long count) {
    for (long i = 0; i < count; i++)
        free(keep(malloc(100))); // churn
}

static FRAME void hoard(long count) {
    for (long i = 0; i < count; i++)
        keep(malloc(1000));
}

// Each bit chooses a site.
static FRAME void sites(long bits) {
#ifdef ADDED_SITE
    free(keep(malloc(7))); // added
#endif
    if (bits & 1)
        free(keep(malloc(10))); // first
    if (bits & 2)
        free(keep(malloc(20))); // second
    if (bits & 4)
        free(keep(malloc(30 + (size_t)(bits & 8)))); // third
}

static FRAME void spin(long milliseconds) {
    burn(milliseconds);
}

static FRAME void descend(long milliseconds, int depth) {
    if (depth > 0)
        descend(milliseconds, depth - 1);
    else
        spin(milliseconds);
}

// The lock is held, so each attempt is one wait, however threads are scheduled.
static FRAME void wait_in_vain(pthread_mutex_t *lock, long count) {
    for (long i = 0; i < count; i++) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_sec += (soon.tv_nsec + 2000000) / 1000000000;
        soon.tv_nsec = (soon.tv_nsec + 2000000) % 1000000000;
        CHECK(pthread_mutex_timedlock(lock, &soon) != 0);
    }
}

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static FRAME void contend(long count) {
    pthread_mutex_t on_stack = PTHREAD_MUTEX_INITIALIZER, *on_heap = calloc(1, sizeof on_stack);
    pthread_mutex_t *locks[] = {&queue_lock, on_heap, &on_stack};
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_mutex_lock(locks[i]) == 0);
        wait_in_vain(locks[i], count);
        CHECK(pthread_mutex_unlock(locks[i]) == 0);
    }
    free(on_heap);
}

int main(int argc, char **argv) {
    for (int i = 1; i + 1 < argc; i += 2) {
        long amount = atol(argv[i + 1]);
        if (strcmp(argv[i], "churn") == 0)
            churn(amount);
        else if (strcmp(argv[i], "hoard") == 0)
            hoard(amount);
        else if (strcmp(argv[i], "sites") == 0)
            sites(amount);
        else if (strcmp(argv[i], "spin") == 0)
            descend(amount, 3);
        else if (strcmp(argv[i], "contend") == 0)
            contend(amount);
    }
    return 0;
}
