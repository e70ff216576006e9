// A library with mock.c in it. A thread's first call resizes a block, and during that the loader allocates the thread's
// storage for the allocator.
#include <pthread.h>

#include "mock.c" // NOLINT(bugprone-suspicious-include)
#include "testing.h"

FRAME size_t mi_usable_size(const void *block) {
    return block ? BLOCK_SIZE : 0;
}

FRAME void *mi_realloc(void *old, size_t size) {
    void *block = memcpy(mi_malloc(size), old, BLOCK_SIZE);
    mi_free(old);
    return block;
}

static void *grow(void *block) {
    return keep(mi_realloc(block, 100));
}

void work(void) {
    static int target;
    int **block = mi_malloc(sizeof *block);
    *block = &target;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, grow, block) == 0 && pthread_join(thread, (void **)&block) == 0);
    CHECK(*block == &target);
    mi_free(block);
}
