// Keeps pointers only in memory that it took with sbrk and brk, between malloc's. Gives some back, which malloc takes.
// lost: 44 0
#include "leaks.h"

static struct node *volatile ballast;

static void make_malloc_move_the_break(void) {
    for (int i = 0; i < 4000; i++)
        ballast = new_node(ballast);
}

FRAME static void work(void) {
    free(keep(malloc(1)));
    ((void **)sbrk(4096))[3] = malloc(11);
    make_malloc_move_the_break();
    void **own = sbrk(0);
    CHECK(brk((char *)own + (1 << 20)) == 0);
    own[3] = malloc(22);
    sbrk(4096 - (1 << 20));
    make_malloc_move_the_break();
    void **holder = keep(malloc(50000));
    holder[5] = malloc(44);
    free(keep(holder));
}

int main(void) {
    work();
    scrub();
    return 0;
}
