// A pointer is kept in the part of a block that was granted but not asked for.
// lost: 0 0
#include <malloc.h>

#include "leaks.h"

static char **volatile names;

FRAME static void work(void) {
    names = keep(malloc(2 * sizeof *names));
    for (size_t i = 0; i < malloc_usable_size(names) / sizeof *names; i++)
        names[i] = strdup("kept");
}

int main(void) {
    work();
    scrub();
    return 0;
}
