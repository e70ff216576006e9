// The program ends in a coroutine whose stack is a local array, with live frames below that.
// lost: 0 0
// valgrind: 100, since it takes all below the stack pointer for dead
#include <ucontext.h>

#include "leaks.h"

static ucontext_t outer, inner;

static void leave(void) {
    exit(0);
}

FRAME static void work(void) {
    void *volatile held = malloc(100);
    scrub();
    swapcontext(&outer, &inner);
    free(held);
}

int main(void) {
    char stack[65536];
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, leave, 0);
    work();
    return 1;
}
