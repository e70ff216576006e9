// A lost block points into a cycle, past its first block. Only that block is lost directly.
// lost: 100 64
#include "leaks.h"

FRAME static void work(void) {
    struct node *first = new_node(NULL), *second = new_node(first);
    first->next = second;
    void **owner = keep(calloc(1, 100));
    owner[0] = second;
}

int main(void) {
    work();
    scrub();
    return 0;
}
