// Calls exit while arrays of char hold the only pointers: as storage for objects, and as an arena with text first.
// lost: 0 0
#include "leaks.h"

FRAME static void put_block(char *at) {
    void *block = malloc(11);
    memcpy(at, &block, sizeof block);
}

FRAME static void finish(void) {
    char counted[64], linked[64], arena[64];
    memcpy(counted, &(size_t){'A'}, sizeof(size_t));
    put_block(counted + 8);
    put_block(linked);
    put_block(linked + 8);
    strcpy(arena, "a name");
    char *volatile node = arena + 16;
    put_block(node);
    scrub();
    exit(0);
}

int main(void) {
    finish();
}
