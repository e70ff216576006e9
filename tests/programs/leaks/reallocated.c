// Drops blocks from realloc and from the aligned allocators.
// lost: 5384 0
#include "leaks.h"

FRAME static void work(void) {
    void *block;
    keep(realloc(keep(malloc(10)), 5000));
    keep(aligned_alloc(128, 256));
    CHECK(posix_memalign(&block, 4096, 128) == 0);
}

int main(void) {
    work();
    scrub();
    return 0;
}
