// A destructor frees one block, and drops another.
// lost: 12 0
#include "leaks.h"

static void *volatile first, *volatile second;

__attribute__((destructor)) static void clean_up(void) {
    free(first);
    first = second = NULL;
    scrub();
}

int main(void) {
    first = malloc(11);
    second = malloc(12);
    return 0;
}
