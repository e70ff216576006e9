// The only pointer was in a mapping that is gone.
// lost: 55 0
#include <sys/mman.h>

#include "leaks.h"

FRAME static void work(void) {
    void **arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena[0] = malloc(55);
    munmap(arena, 4096);
}

int main(void) {
    work();
    scrub();
    return 0;
}
