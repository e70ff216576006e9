// The break cannot grow, so the allocator maps its main heap in pieces. Freed arrays there still hold pointers.
// lost: 2000 0
#define _GNU_SOURCE
#include <sys/mman.h>

#include "leaks.h"

enum {
    COUNT = 40,
    SIZE = 100000,
    MAPPED_SIZE = 1 << 20 // too large for a gap, so that it lies next to a piece of the heap
};

static void **volatile mapped;

FRAME static void work(void) {
    void **arrays[COUNT];
    for (int i = 0; i < COUNT; i++) {
        arrays[i] = keep(malloc(SIZE));
        arrays[i][100] = malloc(50);
        if (i == COUNT / 2) {
            mapped = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            mapped[1] = (void *)(MAPPED_SIZE + 1); // as the size of a chunk would be
            mapped[9] = malloc(11);
        }
    }
    for (int i = 0; i < COUNT; i++)
        free(keep(arrays[i]));
}

int main(void) {
    char *end = sbrk(0);
    end += -(size_t)end % (size_t)getpagesize();
    keep(mmap(end, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    work();
    scrub();
    return 0;
}
