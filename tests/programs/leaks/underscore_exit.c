// Leaves by _exit from a function that still has a pointer.
// lost: 88 0
#include "leaks.h"

FRAME static void work(void) {
    keep(malloc(88));
}

int main(void) {
    work();
    scrub();
    void *volatile own = malloc(11);
    _exit(!own);
}
