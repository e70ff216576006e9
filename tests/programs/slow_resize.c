// Prints its pid, and resizes a block that holds a pointer. With -DLIBRARY it is the reallocarray() for that, which
// waits for its input to end.
#include <stdio.h>

#include "testing.h"

#ifdef LIBRARY
void *reallocarray(void *old, size_t count, size_t size) {
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
    return realloc(old, count * size);
}
#else
int main(void) {
    void *target = malloc(10), **block = malloc(sizeof *block);
    *block = target;
    block = reallocarray(block, 100, sizeof *block);
    CHECK(*block == target);
    free(target);
    free(block);
    return 0;
}
#endif
