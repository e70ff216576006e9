// Throws through hooked functions, whose arguments are partly on the stack, and catches in another.
#include <cstdio>
#include <stdexcept>

#include "testing.h"

namespace shop {

static int destroyed;

struct Guard {
    ~Guard() {
        destroyed++;
    }
};

template <typename T> struct Till {
    FRAME static long add(T a, T b, T c, T d, T e, T f, T g, T h) {
        Guard guard;
        if (a < 0)
            throw std::range_error("negative");
        return a + b + c + d + e + f + g + h;
    }
};

FRAME long total(int first) {
    return Till<int>::add(first, 2, 3, 4, 5, 6, 7, 8);
}

FRAME long guarded(int first) {
    try {
        return total(first);
    } catch (const std::range_error &) {
        usleep(20000);
        return -1;
    }
}

} // namespace shop

int main() {
    long sum = 0;
    for (int i = -10; i < 10; i++)
        sum += shop::guarded(i);
    printf("%ld %d\n", sum, shop::destroyed);
}
