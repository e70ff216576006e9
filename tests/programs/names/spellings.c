// C functions whose symbols are not their names. Each is called at least once.
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART static long cloned(long factor, const long *number) {
    if (__builtin_expect(*number < 0, 0))
        abort();
    return sink = *number * factor;
}

APART long größe(long number) {
    return sink = number + 1;
}

long labelled(long number) __asm__("__labelled_");
APART long labelled(long number) {
    return sink = number + 2;
}

int main(int count, char **words) {
    (void)words;
    long number = count;
#ifndef __clang__
    APART long nested(long more) {
        return sink = number + more;
    }
    number += nested(count);
#endif
    sink = cloned(3, &number) + größe(count) + labelled(count);
}
