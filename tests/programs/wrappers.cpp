// Allocates only through wrappers and the standard library.
#include <cstring>
#include <string>
#include <vector>

#include "testing.h"

extern "C" FRAME void *xmalloc(size_t size) {
    return keep(malloc(size));
}

extern "C" FRAME void *jv_mem_alloc(size_t size) {
    return xmalloc(size);
}

FRAME static void by_wrapper() {
    for (int i = 0; i < 400; i++)
        free(jv_mem_alloc(10));
}

FRAME static void by_vector() {
    for (int i = 0; i < 300; i++)
        keep(std::vector<int>(100).data());
}

FRAME static void by_libc() {
    for (int i = 0; i < 200; i++)
        free(keep(strdup("text")));
}

FRAME static void alloc_node() {
    for (int i = 0; i < 100; i++)
        delete static_cast<long *>(keep(new long));
}

int main() {
    by_wrapper();
    by_vector();
    by_libc();
    alloc_node();
}
