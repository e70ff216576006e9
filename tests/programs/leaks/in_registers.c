// Keeps pointers only in a general and in a vector register of a thread that spins.
// lost: 0 0
// valgrind: 44, since it looks at no vector register
#include <stdint.h>

#include "leaks.h"
#include "machine.h"

static void *run(void *unused) {
    uintptr_t first = ~(uintptr_t)keep(malloc(33)), second = ~(uintptr_t)keep(malloc(44));
    __asm__ volatile("" : "+r"(first), "+r"(second));
    scrub();
    spin_with_complements(first, second, &threads_ready);
    return unused;
}

int main(void) {
    start_and_await(run, NULL);
    return 0;
}
