// Drops the head of a long list.
// lost: 32 3199968
#include "leaks.h"

FRAME static void work(void) {
    struct node *head = NULL;
    for (int i = 0; i < 100000; i++)
        head = new_node(head);
}

int main(void) {
    work();
    scrub();
    return 0;
}
