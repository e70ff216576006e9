// Each function is called through a pointer, which a hook sees, and directly, where the compiler inlines it.
// The first argument is the size that mix() allocates in its inlined calls.
#include "testing.h"

void *volatile scratch;

void mix(int size) {
    if (size) {
        scratch = malloc((size_t)size);
        free(scratch);
    }
    scratch = NULL;
}

void draw(int milliseconds) {
    if (milliseconds)
        usleep((unsigned)milliseconds * 1000);
}

static void vanished(int size) {
    if (size)
        free(keep(malloc((size_t)size)));
}

// gcc inlines the test, and leaves the rest as split.part.0.
static void split(int size) {
    if (__builtin_expect(!size, 1))
        return;
#define TWICE(statement) statement statement
    TWICE(TWICE(TWICE(TWICE(free(keep(malloc((size_t)size)));))))
}

FRAME static void whole(void) {
    scratch = NULL;
}

FRAME static void grow(int size) {
    if (size)
        free(keep(malloc((size_t)size)));
}

static void hand_on(int size) {
    scratch = NULL;
    grow(size);
}

// It ends by a jump to grow(), so no stack has it or hand_on().
static void callback(int size) {
    hand_on(size * 2);
}

void (*volatile pointers[])(int) = {mix, draw, split, hand_on};
void (*volatile outer)(int) = callback;

int main(int argc, char **argv) {
    int size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    for (int i = 0; i < 4; i++)
        pointers[i](0);
    for (int i = 0; i < 1000; i++)
        mix(size);
    free(keep(malloc(1)));
    draw(size);
    vanished(size);
    split(size);
    split(size / 2);
    whole();
    outer(size);
    return 0;
}
