// The first thread ends before the second, which drops a block.
// lost: 21 0
#include "leaks.h"

static void *volatile kept;

FRAME static void work(void) {
    keep(malloc(21));
}

static void *run(void *first) {
    pthread_join((pthread_t)first, NULL);
    work();
    scrub();
    return NULL;
}

int main(void) {
    pthread_t thread;
    kept = malloc(11);
    pthread_create(&thread, NULL, run, (void *)pthread_self());
    pthread_exit(NULL);
}
