// gcc makes clones and parts of these functions, and inlines one everywhere.
#include <stdio.h>

struct pair {
    long used, unused;
};

static volatile long sink;

__attribute__((noinline)) static long scaled(const struct pair *pair, long factor) {
    sink++;
    return pair->used * factor;
}

__attribute__((cold, noinline)) static void complain(long value) {
    printf("%ld\n", value);
}

__attribute__((noinline)) long with_cold_part(long value) {
    if (__builtin_expect(value % 10 == 0, 0))
        complain(value);
    return value + sink;
}

static inline long vanished(long value) {
    return value * sink;
}

int main(int argc, char **argv) {
    (void)argv;
    long sum = 0;
    for (long i = 0; i < 100 * argc; i++)
        sum += scaled(&(struct pair){i, 0}, 3) + with_cold_part(i) + vanished(i);
    return sum == 0;
}
