// The program ends on a stack that is a local array, to which it has switched by itself, with live frames below that.
// lost: 0 0
// valgrind: 100, since it takes all below the stack pointer for dead
#include "leaks.h"
#include "start_on_stack.h"

FRAME static void leave(void) {
    exit(0);
}

FRAME static void work(char *top) {
    void *volatile held = malloc(100);
    scrub();
    start_on_stack(top, leave);
    free(held);
}

int main(void) {
    _Alignas(16) char stack[65536];
    work(stack + sizeof stack);
    return 1;
}
