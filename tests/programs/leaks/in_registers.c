// Keeps pointers only in a general and in a vector register of a thread that spins.
// lost: 0 0
// valgrind: 44, since it looks at no vector register
#include <stdint.h>

#include "leaks.h"

static void *run(void *unused) {
    uintptr_t first = ~(uintptr_t)keep(malloc(33)), second = ~(uintptr_t)keep(malloc(44));
    __asm__ volatile("" : "+r"(first), "+r"(second));
    scrub();
    __asm__ volatile("not %0; not %1; movq %1, %%xmm9; xor %1, %1; movl $1, %2; 1: pause; jmp 1b"
                     : "+r"(first), "+r"(second), "=m"(threads_ready)
                     :
                     : "xmm9");
    return unused;
}

int main(void) {
    start_and_await(run, NULL);
    return 0;
}
