// Of two places that allocate 100 bytes, one asks how many it has got. It prints the answer.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "frames.h"

static void **volatile holder;

FRAME static size_t asking(void) {
    void *block = malloc(100);
    size_t size = malloc_usable_size(block);
    free(block);
    return size;
}

FRAME static void content(void) {
    free(keep(malloc(100)));
}

// It asks only later, and keeps a pointer past the size that it asked for.
FRAME static void use_slack(void) {
    holder = malloc(65);
    void *block = malloc(10);
    holder[malloc_usable_size(holder) / sizeof *holder - 1] = block;
}

int main(void) {
    size_t size = 0;
    for (int i = 0; i < 50000; i++) {
        size = asking();
        content();
    }
    use_slack();
    printf("%zu\n", size);
}
