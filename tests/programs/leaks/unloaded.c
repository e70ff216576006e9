// The only pointer was in the data of a library that has been unloaded; another library stays.
// lost: 500 0
// libraries: 2
#include <dlfcn.h>

#include "leaks.h"

#ifdef LIBRARY
static void *volatile cache;
static __thread void *volatile own;

__attribute__((constructor)) static void fill(void) {
    cache = malloc(500);
    own = LIBRARY == 2 ? malloc(11) : NULL;
}
#else
FRAME static void work(void) {
    CHECK(dlopen("./library2.so", RTLD_NOW));
    CHECK(dlclose(dlopen("./library1.so", RTLD_NOW)) == 0);
}

int main(void) {
    work();
    scrub();
    return 0;
}
#endif
