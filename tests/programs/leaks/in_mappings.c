// Keeps pointers only in mappings: a vast sparse one, a shared one, and one that is read-only by now.
// lost: 0 0
// valgrind: 33, since it looks at no read-only mapping
#include <sys/mman.h>

#include "leaks.h"

static void **map(size_t size, int flags) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

FRAME static void work(void) {
    size_t vast = (size_t)1 << 30;
    map(vast, MAP_PRIVATE)[vast / 16] = malloc(11);
    map(4096, MAP_SHARED)[7] = malloc(22);
    void **sealed = map(4096, MAP_PRIVATE);
    sealed[0] = malloc(33);
    mprotect(sealed, 4096, PROT_READ);
}

int main(void) {
    work();
    scrub();
    return 0;
}
