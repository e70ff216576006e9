// Leaves by quick_exit, after a handler has freed one of two blocks and dropped the other.
// lost: 12 0
#include "leaks.h"

static void *volatile first, *volatile second;

static void clean_up(void) {
    free(first);
    first = second = NULL;
    scrub();
}

int main(void) {
    first = malloc(11);
    second = malloc(12);
    at_quick_exit(clean_up);
    quick_exit(0);
}
