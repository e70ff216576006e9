// Keeps a pointer only in memory that it took with sbrk.
// lost: 0 0
#include "leaks.h"

FRAME static void work(void) {
    free(keep(malloc(1)));
    ((void **)sbrk(4096))[3] = malloc(11);
}

int main(void) {
    work();
    scrub();
    return 0;
}
