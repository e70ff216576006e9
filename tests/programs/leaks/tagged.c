// Keeps pointers only with bits set above the address: a counter against ABA, and two kinds of NaN-boxing.
// lost: 7 0
// valgrind: 106, since it takes such a word for a number
#include <stdint.h>

#include "leaks.h"

static volatile uintptr_t head, boxed;

FRAME static void work(void) {
    volatile uintptr_t *first = calloc(1, 22);
    first[0] = (uintptr_t)malloc(33) | (uintptr_t)0xfffa << 48;
    head = (uintptr_t)first | (uintptr_t)0x1234 << 48;
    uintptr_t third = (uintptr_t)malloc(44);
    boxed = third | (uintptr_t)0xfff9 << 48 | (third >> 47 ? 0 : (uintptr_t)1 << 47);
    keep(malloc(7));
}

int main(void) {
    work();
    scrub();
    return 0;
}
