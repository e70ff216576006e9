/* C with nested inlining, a cold part, clones and an alias. A comment in capitals marks a line that a test expects. */
#include <stdio.h>
#include <stdlib.h>

int checksum(const char *text);

static inline __attribute__((always_inline)) void *innermost(size_t size) {
    void *volatile block = malloc(size); /* INNERMOST */
    return block;
}

static inline __attribute__((always_inline)) void *middle(size_t size) {
    return innermost(size + 1); /* MIDDLE */
}

__attribute__((noinline)) void *outer(size_t size) {
    return middle(size * 2); /* OUTER */
}

__attribute__((cold, noinline)) void complain(const char *what) {
    fprintf(stderr, "%s\n", what);
}

__attribute__((noinline)) int hot_and_cold(int count, char **words) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        if (!words[i]) {
            complain("no word");
            complain("none at all");
            abort();
        }
        sum += checksum(words[i]);
    }
    return sum;
}

static __attribute__((noinline)) int cloned(int factor, int value) {
    return printf("%d\n", factor * value);
}

__attribute__((noinline)) int __impl_triple(int value) {
    return cloned(3, value) + cloned(3, value + 1);
}
extern int triple(int) __attribute__((weak, alias("__impl_triple")));

int main(int argc, char **argv) {
    free(outer((size_t)argc));
    return __impl_triple(hot_and_cold(argc, argv)) < 0;
}
