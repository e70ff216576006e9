// Keeps a pointer only to the byte after a block.
// lost: 48 0
#include "leaks.h"

static char *volatile end;

FRAME static void work(void) {
    end = (char *)keep(malloc(48)) + 48;
}

int main(void) {
    work();
    scrub();
    return 0;
}
