// Calls that are awkward to hook. It checks its own results.
#include "testing.h"

#include <setjmp.h>

struct Pair {
    long long sum, product;
};

static int cleanups;
static jmp_buf escape;

struct Guard {
    ~Guard() {
        cleanups++;
    }
};

FRAME long long many(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
    free(keep(malloc(1)));
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

FRAME double mixed(double a, int b, float c, double d, double e) {
    free(keep(malloc(1)));
    return a * b + c * d + e;
}

FRAME Pair both(long long a, long long b) {
    return {a + b, a * b};
}

FRAME void thrower(int value) {
    Guard guard;
    throw value;
}

FRAME void passer(int value) {
    Guard guard;
    thrower(value);
}

FRAME int catcher(int value) {
    try {
        passer(value);
    } catch (int thrown) {
        Sleep(20);
        return thrown;
    }
    return -1;
}

FRAME void jumper() {
    linger(20);
    longjmp(escape, 1);
}

FRAME long long last(long long value) {
    free(keep(malloc(1)));
    return value + 1;
}

extern "C" __attribute__((noinline)) long long first(long long value) {
    return last(reinterpret_cast<long long>(keep(reinterpret_cast<void *>(value))) * 2);
}

FRAME int descend(int depth) {
    return depth ? descend(depth - 1) + 1 : 0;
}

FRAME int main(int argc, char **argv) {
    for (int i = 0; i < 10; i++) {
        CHECK(many(i, 1, 1, 1, 1, 1, 1, 1, 2) == i + 53);
        CHECK(mixed(0.5, 2 * i, 1.5F, 2, 0.25) == i + 3.25);
        CHECK(both(i, 3).product == 3LL * i);
        CHECK(catcher(i) == i && cleanups == 2 * i + 2);
        CHECK(first(i) == 2 * i + 1);
    }
    if (!setjmp(escape))
        jumper();
    int depth = argc > 1 ? atoi(argv[1]) : 100;
    CHECK(descend(depth) == depth);
    Sleep(100);
    say("done\n");
    return 0;
}
