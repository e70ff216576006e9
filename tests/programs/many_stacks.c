// Allocates from 2^N different stacks, which costs the collector far more memory than the program. It ends with 7.
#include "testing.h"

static void descend(long depth);

FRAME static void left(long depth) {
    descend(depth);
    keep(NULL);
}

FRAME static void right(long depth) {
    descend(depth);
    keep(&depth);
}

FRAME static void descend(long depth) {
    if (depth == 0) {
        free(keep(malloc(8)));
        return;
    }
    left(depth - 1);
    right(depth - 1);
    keep(NULL);
}

int main(int argc, char **argv) {
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return 7;
}
