// Keeps pointers only in memory that it took with __sbrk, as gperftools does, and with the system call.
// lost: 44 0
#include <sys/syscall.h>

#include "leaks.h"

void *__sbrk(intptr_t change);

static struct node *volatile ballast;

FRAME static void work(void) {
    free(keep(malloc(1)));
    ((void **)__sbrk(4096))[3] = malloc(11);
    for (int i = 0; i < 4000; i++)
        ballast = new_node(ballast);
    void **holder = keep(malloc(50000));
    holder[5] = malloc(44);
    free(keep(holder));

    // libc does not learn of this, so malloc must not move the break again.
    void *last = malloc(22);
    long end = syscall(SYS_brk, 0);
    CHECK(syscall(SYS_brk, end + 4096) == end + 4096);
    ((void **)end)[3] = last;
}

int main(void) {
    work();
    scrub();
    return 0;
}
