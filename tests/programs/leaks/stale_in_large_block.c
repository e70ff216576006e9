// An old pointer lies deep in a block of several MiB that is made of used memory.
// lost: 500 0
#include <malloc.h>

#include "leaks.h"

enum {
    SIZE = 8 << 20
};

static void *volatile kept[2];

FRAME static void work(void) {
    void **holder = keep(malloc(SIZE));
    holder[SIZE / sizeof *holder / 2] = malloc(500);
    kept[0] = malloc(2000);
    free(keep(holder));
    kept[1] = malloc(SIZE);
}

int main(void) {
    mallopt(M_MMAP_THRESHOLD, 2 * SIZE);
    work();
    scrub();
    return 0;
}
