// With -DLIBRARY, a malloc that limpet does not know, which has C23's functions and one of its own. Otherwise a
// program that frees a block in each of those ways; in the last only if it has an argument.
#include <stdlib.h>

#include "frames.h"

void free_sized(void *block, size_t size), free_aligned_sized(void *block, size_t alignment, size_t size),
    stranger_free(void *block);

#ifdef LIBRARY
void *__libc_malloc(size_t size), __libc_free(void *block);

void *malloc(size_t size) {
    return __libc_malloc(size);
}

void free_sized(void *block, size_t size) {
    (void)size;
    __libc_free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size) {
    (void)alignment, (void)size;
    __libc_free(block);
}

void stranger_free(void *block) {
    __libc_free(block);
}
#else
static void *volatile kept;

int main(int argc, char **argv) {
    (void)argv;
    kept = malloc(1);
    free_sized(keep(malloc(100)), 100);
    free_aligned_sized(keep(aligned_alloc(64, 640)), 64, 640);
    if (argc > 1)
        stranger_free(keep(malloc(1000)));
}
#endif
