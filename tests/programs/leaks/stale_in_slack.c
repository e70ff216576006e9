// An old pointer lies just past the end of a small block, which then grows.
// lost: 500 0
#include "leaks.h"

static char *volatile buffer;

FRAME static void work(void) {
    void **holder = keep(malloc(32));
    holder[3] = malloc(500);
    free(keep(holder));
    buffer = keep(malloc(25));
    buffer = realloc(buffer, 2000);
}

int main(void) {
    work();
    scrub();
    return 0;
}
