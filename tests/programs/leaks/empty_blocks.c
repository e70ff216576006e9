// Keeps one block of no bytes, and drops another beside a real one.
// lost: 9 0
#include "leaks.h"

static void *volatile kept;

FRAME static void work(void) {
    kept = malloc(0);
    keep(malloc(0));
    keep(malloc(9));
}

int main(void) {
    work();
    scrub();
    return 0;
}
