// Drops a block whose last word is the start of the free chunk that the allocator points to.
// lost: 2008 0
#include "leaks.h"

FRAME static void work(void) {
    keep(malloc(2008));
}

int main(void) {
    scrub();
    work();
    scrub();
    return 0;
}
