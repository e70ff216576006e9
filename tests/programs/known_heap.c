// Calls each allocation function in a frame of its own, with sizes that the tests know.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>

#include "testing.h"

static volatile size_t huge = SIZE_MAX / 2;

FRAME static void temporaries(void) {
    for (int i = 0; i < 1000; i++)
        free(keep(malloc(64)));
}

FRAME static void each_function(void) {
    void *aligned = NULL;
    CHECK(posix_memalign(&aligned, 64, 10) == 0);
    void *blocks[] = {aligned,     calloc(4, 5), aligned_alloc(32, 32), memalign(128, 40),        valloc(50),
                      pvalloc(60), malloc(0),    realloc(NULL, 70),     reallocarray(NULL, 8, 10)};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(keep(blocks[i]));
}

FRAME static void growing(void) {
    void *block = malloc(100);
    block = realloc(keep(block), 200);
    block = reallocarray(keep(block), 100, 3);
    free(realloc(keep(block), 0));
}

FRAME static void failures(void) {
    void *block = malloc(7), *other = NULL;
    CHECK(!keep(malloc(huge)) && errno == ENOMEM);
    CHECK(!keep(calloc(huge, 4)) && !realloc(keep(block), huge) && !reallocarray(keep(block), huge, 4));
    CHECK(posix_memalign(&other, 3, 8) == EINVAL);
    free(keep(NULL));
}

INLINED void *inlined_part(size_t size) {
    return keep(malloc(size));
}

FRAME static void peak(void) {
    void *large = keep(malloc(3000000)), *small = inlined_part(1000000);
    free(large);
    free(small);
}

FRAME static void unfreed(void) {
    for (int i = 0; i < 10; i++)
        keep(malloc(100));
}

FRAME int main(void) {
    temporaries();
    each_function();
    growing();
    failures();
    peak();
    unfreed();
    return 0;
}
