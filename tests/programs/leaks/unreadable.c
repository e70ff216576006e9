// Has memory that faults when it is read: a guard page in a block, and a mapping past the end of its file.
// lost: 66 0
#define _GNU_SOURCE
#include <sys/mman.h>

#include "leaks.h"

static char *volatile kept;

FRAME static void work(void) {
    size_t page = (size_t)getpagesize();
    kept = aligned_alloc(page, 3 * page);
    *(void **)(kept + 2 * page) = malloc(11);
    CHECK(mprotect(kept + page, page, PROT_NONE) == 0);
    int fd = memfd_create("short", 0);
    CHECK(ftruncate(fd, 10) == 0 && mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED);
    keep(malloc(66));
}

int main(void) {
    work();
    scrub();
    return 0;
}
