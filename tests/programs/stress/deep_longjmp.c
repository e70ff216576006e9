// Recurses 50,000 deep, works at the bottom, and leaves by return or by longjmp out of a library
// callback. Recursive parsers go this deep; Lua, libpng and PostgreSQL report errors with longjmp.
// records: 100
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf on_error;
static int returned, jumped, attempt;

static int compare(const void *a, const void *b) {
    for (int i = 0; i < 5; i++) {
        free(malloc(200));
        for (volatile int n = 0; n < 1000000; n++) {
        }
    }
    if (attempt % 2)
        longjmp(on_error, 1);
    return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) int descend(int depth) {
    volatile int here = 1;
    if (depth == 0) {
        int pair[] = {2, 1};
        qsort(pair, 2, sizeof *pair, compare);
        return 0;
    }
    int below = descend(depth - 1);
    return below + here;
}

int main(void) {
    for (attempt = 0; attempt < 20; attempt++) {
        if (setjmp(on_error) == 0)
            returned += descend(50000) == 50000;
        else
            jumped++;
    }
    printf("returned %d, jumped %d\n", returned, jumped);
    return returned != 10 || jumped != 10;
}
