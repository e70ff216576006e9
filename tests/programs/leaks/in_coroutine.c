// Keeps a pointer only on the stack of a suspended coroutine, which is itself a block.
// lost: 0 0
#include <ucontext.h>

#include "leaks.h"

static ucontext_t outer, inner;

static void run(void) {
    void *volatile own = malloc(11);
    scrub();
    swapcontext(&inner, &outer);
    free(own);
}

int main(void) {
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
    makecontext(&inner, run, 0);
    return swapcontext(&outer, &inner);
}
