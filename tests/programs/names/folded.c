// Functions with the same code. hot_path is called 1000 times and rarely_used once, and wrapper only calls the latter.
#include <stdio.h>
#include <stdlib.h>

#ifndef LINKAGE
#define LINKAGE __attribute__((noinline))
#endif

static volatile int sink;

// It is too long to be inlined.
#define BODY                                                                                                           \
    for (int i = 0; i < -count; i++) {                                                                                 \
        printf("%d %d", i, count), printf("a%d", i *count), printf("b%d", i + count), printf("c%d", i - count);        \
        if (i == 5)                                                                                                    \
            puts("five");                                                                                              \
        else if (count == -4)                                                                                          \
            perror("four");                                                                                            \
    }                                                                                                                  \
    void *volatile block = malloc(72);                                                                                 \
    return block;

LINKAGE void *rarely_used(int count){BODY}

LINKAGE void *hot_path(int count) {
    BODY
}

void *wrapper(int count) {
    return rarely_used(count);
}

#define SAME(name)                                                                                                     \
    __attribute__((noinline)) void name(void) {                                                                        \
        sink = sink * 3 + 1;                                                                                           \
    }
SAME(first);
SAME(second);
SAME(third);
SAME(fourth);
SAME(fifth);

int main(int count, char **words) {
    (void)words;
    free(rarely_used(count));
    for (int i = 0; i < 1000; i++)
        free(hot_path(count + i));
    first(), second(), third(), fourth(), fifth();
}
