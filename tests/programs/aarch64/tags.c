// Keeps one block by a pointer with a tag, and loses 77 bytes.
#include <stdint.h>

#include "../leaks/leaks.h"

static char *volatile tagged;

FRAME static void work(void) {
    uintptr_t block = (uintptr_t)malloc(333);
    tagged = (char *)(block >> 56 ? block : block | (uintptr_t)5 << 56); // glibc's own tag must stay
    tagged[0] = 1;
    keep(malloc(77));
}

int main(void) {
    work();
    scrub();
    return 0;
}
