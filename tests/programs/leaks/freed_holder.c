// The only pointer is in a block that has been freed.
// lost: 77 0
#include "leaks.h"

FRAME static void work(void) {
    void **holder = keep(malloc(64));
    holder[5] = malloc(77);
    free(keep(holder));
}

int main(void) {
    work();
    scrub();
    return 0;
}
