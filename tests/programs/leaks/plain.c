// Drops ten blocks, and prints, which leaves stdout a buffer.
// lost: 1000 0
#include <stdio.h>

#include "leaks.h"

FRAME static void work(void) {
    for (int i = 0; i < 10; i++)
        keep(malloc(100));
    puts("done");
}

int main(void) {
    work();
    scrub();
    return 0;
}
