// Sites of many kinds, for a sampled heap to estimate. With an argument, it does it all in two threads.
#include <malloc.h>
#include <pthread.h>

#include "testing.h"

static volatile size_t too_much = (size_t)1 << 62;

extern "C" {
FRAME static void tiny() {
    for (int i = 0; i < 600000; i++)
        free(keep(malloc((size_t)i % 9)));
}

// The two sizes take turns, which a sample at every so many bytes would mistake.
FRAME static void even(size_t size) {
    free(keep(calloc(1, size)));
}

FRAME static void odd(size_t size) {
    free(keep(memalign(64, size)));
}

FRAME static void around_the_interval() {
    for (size_t i = 0; i < 3000; i++)
        free(keep(malloc(1000 + i * 7 % 3090)));
}

FRAME static void large() {
    for (size_t i = 0; i < 100; i++)
        free(keep(malloc(4096 + i)));
}

FRAME static void resized() {
    for (int i = 0; i < 3000; i++) {
        void *block = NULL;
        for (size_t size = 100; size < 1000; size += 100)
            block = realloc(block, size);
        void *failed = realloc(block, too_much);
        free(failed ? failed : block);
    }
}

FRAME static void objects() {
    for (int i = 0; i < 30000; i++)
        delete[](char *) keep(new char[120]);
}

FRAME static void kept() {
    for (int i = 0; i < 20000; i++)
        keep(malloc(200));
}
}

static void *run(void *unused) {
    tiny();
    for (int i = 0; i < 20000; i++) {
        even(96);
        odd(416);
    }
    around_the_interval();
    large();
    resized();
    objects();
    kept();
    return unused;
}

int main(int argc, char **) {
    pthread_t thread;
    if (argc > 1)
        CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    run(NULL);
    return argc > 1 ? pthread_join(thread, NULL) : 0;
}
