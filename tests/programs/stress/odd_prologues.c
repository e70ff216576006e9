// Calls functions (named hot_*) with awkward entries: one instruction long, a loop back into the first bytes,
// a PC-relative load, and every kind of argument register. Optimisers and codecs produce all of these.
#include <stdarg.h>
#include <stdio.h>

#include "machine.h"

int stored = 7;
void hot_empty(void);
int hot_same(int), hot_sum(int), hot_load(void), hot_tail(int);
FUNCTION_HERE(hot_empty, "ret");
FUNCTION_HERE(hot_same, RETURN_ARGUMENT);
FUNCTION_HERE(hot_sum, SUM_UP_TO_ARGUMENT);
FUNCTION_HERE(hot_load, RETURN_STORED);
FUNCTION_HERE(hot_tail, JUMP_TO_SUM_UNLESS_ZERO);

struct pair {
    double x, y;
};

__attribute__((noinline)) struct pair hot_swap(struct pair in) {
    return (struct pair){in.y, in.x};
}
__attribute__((noinline)) long double hot_half(long double value) {
    return value / 2;
}

__attribute__((noinline)) double hot_total(int count, ...) {
    double total = 0;
    va_list args;
    va_start(args, count);
    while (count--)
        total += va_arg(args, double);
    va_end(args);
    return total;
}

int main(void) {
    int wrong = 0;
    for (int i = 1; i <= 10000; i++) {
        hot_empty();
        wrong += hot_same(i) != i || hot_sum(i) != i * (i + 1) / 2 || hot_load() != 7;
        wrong += hot_tail(0) != -1 || hot_tail(4) != 10;
        wrong += hot_swap((struct pair){i, 0.5}).y != i || hot_half(i) * 2 != i;
        wrong += hot_total(9, 1., 2., 3., 4., 5., 6., 7., 8., (double)i) != 36 + i;
    }
    printf("wrong results: %d\n", wrong);
    return wrong != 0;
}
