// Keeps a list in a global.
// lost: 0 0
#include "leaks.h"

static struct node *volatile cache;

FRAME static void work(void) {
    for (int i = 0; i < 100; i++)
        cache = new_node(cache);
}

int main(void) {
    work();
    scrub();
    return 0;
}
