// Functions that share a name: overloads, of which one ends by a jump to the other, and a destructor's variants.
#include <string>

#include "testing.h"

static volatile long sum;

__attribute__((noinline)) void put(long value) {
    sum += value;
}

__attribute__((noinline)) void put(int value) {
    put(2L * value);
}

FRAME std::string name_of(int value) {
    return std::to_string(value);
}

struct Shape {
    __attribute__((noinline)) virtual ~Shape() {
        sum += 1;
    }
};

FRAME void discard(Shape *shape) {
    delete shape;
}

int main() {
    for (int i = 0; i < 10; i++) {
        put(i);
        name_of(i);
        discard(new Shape);
    }
}
