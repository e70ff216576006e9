// The compiler drops the first parameter of a local function, and leaves junk above an int.
#include <stdio.h>

struct shape {
    int size, alignment;
};

static char arena[1 << 16];
static volatile int used;

__attribute__((noinline)) static void *local_get(char *from, long size) {
    used += (int)size;
    fflush(stdout);
    return from + used;
}

__attribute__((noinline)) void *narrow_get(int size) {
    used += size;
    return arena + used;
}

__attribute__((noinline)) void *make(struct shape shape) {
    return narrow_get(shape.size);
}

int main(int argc, char **argv) {
    (void)argv;
    printf("%p %p %p\n", local_get(arena, argc + 9), local_get(arena, argc + 19), make((struct shape){24, 8 * argc}));
}
