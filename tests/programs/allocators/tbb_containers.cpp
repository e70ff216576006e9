// oneTBB's containers keep each segment's address less its size. One vector is kept to the end, and one is lost.
#include <oneapi/tbb/concurrent_vector.h>
#include <oneapi/tbb/scalable_allocator.h>

#include "frames.h"

#ifndef ALLOCATOR
#define ALLOCATOR tbb::cache_aligned_allocator
#endif

using Vector = tbb::concurrent_vector<char *, ALLOCATOR<char *>>;

static Vector *volatile kept;

static Vector *fill() {
    auto *vector = new Vector;
    for (int i = 0; i < 1000; i++)
        vector->push_back(new char[24]);
    return vector;
}

FRAME static void keep_one() {
    kept = fill();
}

FRAME static void lose_one() {
    keep(fill());
}

int main(int argc, char **) {
    (argc > 1 ? lose_one : keep_one)();
}
