// Exits while threads start and end, and while another is in a sleep that a signal would cut short.
// lost: 124 0
#include <poll.h>

#include "leaks.h"

static void *brief(void *block) {
    free(realloc(block, 2000));
    return NULL;
}

static void *start_threads(void *unused) {
    __atomic_add_fetch(&threads_ready, 1, __ATOMIC_SEQ_CST);
    for (pthread_t thread;; pthread_join(thread, NULL))
        CHECK(pthread_create(&thread, NULL, brief, malloc(10)) == 0);
    return unused;
}

static void *sleep_soundly(void *unused) {
    __atomic_add_fetch(&threads_ready, 1, __ATOMIC_SEQ_CST);
    poll(NULL, 0, -1);
    _exit(unused ? 0 : 9);
}

FRAME static void work(void) {
    keep(malloc(124));
}

int main(void) {
    work();
    scrub();
    start_and_await(sleep_soundly, NULL);
    start_and_await(start_threads, NULL);
    start_and_await(start_threads, NULL);
    return 0;
}
