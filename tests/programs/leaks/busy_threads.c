// Exits while threads allocate, move and free blocks as fast as they can.
// lost: 123 0
#include "leaks.h"

static struct node *volatile lists[3];

static void *run(void *list) {
    struct node *volatile *head = list;
    __atomic_add_fetch(&threads_ready, 1, __ATOMIC_SEQ_CST);
    for (;;) {
        for (int i = 0; i < 50; i++)
            *head = new_node(*head);
        *head = realloc(*head, 3000);
        for (struct node *node; (node = *head); free(node))
            *head = node->next;
        sched_yield();
    }
    return NULL;
}

FRAME static void work(void) {
    keep(malloc(123));
}

int main(void) {
    work();
    scrub();
    for (int i = 0; i < 3; i++)
        start_and_await(run, (void *)&lists[i]);
    return 0;
}
