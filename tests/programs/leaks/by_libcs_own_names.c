// Mixes glibc's second names for its allocation functions with the standard ones.
// lost: 44 0
#include "leaks.h"

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size), *__libc_realloc(void *old, size_t size),
    *__libc_memalign(size_t alignment, size_t size), *__libc_valloc(size_t size), __libc_free(void *block);

static void **volatile holders[5];

FRAME static void work(void) {
    holders[0] = __libc_malloc(100);
    holders[1] = __libc_calloc(10, 10);
    holders[2] = __libc_realloc(malloc(10), 5000);
    holders[3] = __libc_memalign(64, 100);
    holders[4] = __libc_valloc(100);
    for (int i = 0; i < 5; i++)
        holders[i][3] = malloc(11);
    keep(__libc_malloc(44));
    __libc_free(keep(malloc(3000)));
}

int main(void) {
    work();
    scrub();
    return 0;
}
