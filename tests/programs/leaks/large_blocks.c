// Drops a block that has a mapping of its own and points to another; keeps a like pair.
// lost: 1000000 10
#include "leaks.h"

static void *volatile kept;

FRAME static void work(void) {
    for (int i = 0; i < 2; i++) {
        void **large = keep(calloc(1, 1000000));
        large[100000] = malloc(10);
        kept = large;
    }
}

int main(void) {
    work();
    scrub();
    return 0;
}
