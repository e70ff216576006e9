// Drops a block that points to itself.
// lost: 32 0
#include "leaks.h"

FRAME static void work(void) {
    struct node *node = new_node(NULL);
    node->next = node;
}

int main(void) {
    work();
    scrub();
    return 0;
}
