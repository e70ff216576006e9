// Loses blocks at five sites, and in a library, which is this file built with -DLIBRARY.
#include "leaks/leaks.h"

void lose_in_library();

#ifdef LIBRARY
void lose_in_library() {
    keep(malloc(1));
}
#else
namespace cache {
FRAME void fill(int count, const char *) {
    for (int i = 0; i < count; i++)
        keep(malloc(10)); // fill
}
} // namespace cache

FRAME void fill_twice() {
    keep(malloc(200));
}

FRAME void *make_leaf() {
    return calloc(1, 4000);
}

FRAME void make_tree(void *leaf) {
    *static_cast<void *volatile *>(keep(malloc(50000))) = leaf;
}

void parse();

FRAME void work() {
    lose_in_library();
    cache::fill(3, "");
    fill_twice();
    make_tree(make_leaf());
    parse();
}

int main() {
    work();
    scrub();
}

#line 1 "generated/parser.y"
FRAME void parse() {
    keep(malloc(600000));
}
#endif
