// Has memory that faults although its mapping is readable, where the system offers that: behind a key, and a guard.
// lost: 67 0
#define _GNU_SOURCE
#include <sys/mman.h>

#include "leaks.h"

enum {
    PAGE = 4096,
    HEAP_ALIGNMENT = 64 << 20,
    INSTALL_GUARD = 102
};

static char *volatile kept;

FRAME static void work(void) {
    void **secret = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    secret[0] = malloc(11);
    int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    CHECK(key < 0 || pkey_mprotect(secret, PAGE, PROT_READ | PROT_WRITE, key) == 0);

    kept = aligned_alloc(PAGE, (size_t)2 * PAGE);
    *(void **)(kept + PAGE) = malloc(22);
    madvise(kept, PAGE, INSTALL_GUARD);

    // glibc's heaps begin at such addresses.
    char *wide = mmap(NULL, HEAP_ALIGNMENT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(wide + -(size_t)wide % HEAP_ALIGNMENT, PAGE, INSTALL_GUARD);
    keep(malloc(67));
}

int main(void) {
    work();
    scrub();
    return 0;
}
