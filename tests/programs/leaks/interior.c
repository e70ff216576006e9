// Keeps pointers only into the middle of blocks, and to the last byte of one.
// lost: 0 0
#include "leaks.h"

static char *volatile inside[2];

FRAME static void work(void) {
    inside[0] = new_node(new_node(NULL))->payload;
    inside[1] = (char *)keep(malloc(4000)) + 3999;
}

int main(void) {
    work();
    scrub();
    return 0;
}
