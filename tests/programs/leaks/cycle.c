// Drops two rings.
// lost: 64 128
#include "leaks.h"

FRAME static void work(void) {
    for (int i = 0; i < 2; i++) {
        struct node *last = new_node(NULL);
        last->next = new_node(new_node(last));
    }
}

int main(void) {
    work();
    scrub();
    return 0;
}
