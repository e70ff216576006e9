// Keeps pointers only where they are not aligned.
// lost: 7 0
// valgrind: 2097185, since it reads only aligned words
#include "leaks.h"

// Such blocks are mapped, and so lie high even where the heap is low.
enum {
    SIZE = 1 << 20
};

struct __attribute__((packed)) entry {
    char kind;
    void *data;
};

static volatile struct entry root __attribute__((aligned(8)));

FRAME static void work(void) {
    volatile struct entry *inner = calloc(1, SIZE);
    void **leaf = calloc(1, SIZE);
    leaf[0] = malloc(26);
    inner[3].data = leaf;
    root.data = (void *)inner;
    keep(malloc(7));
}

int main(void) {
    work();
    scrub();
    return 0;
}
