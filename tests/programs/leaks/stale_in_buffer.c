// An array is freed without its elements, and stdout's buffer takes its place.
// lost: 700 0
#include <stdio.h>

#include "leaks.h"

FRAME static void work(void) {
    char **names = keep(malloc(1024 * sizeof *names));
    for (int i = 0; i < 100; i++)
        names[4 + i] = strdup("a name");
    free(keep(names));
}

int main(void) {
    work();
    puts("done");
    scrub();
    return 0;
}
