// Loads the library that it is given with RTLD_DEEPBIND. With -DLIBRARY it is that library, and has a reallocarray of
// its own over realloc, as libbsd has. With -DOWN_MALLOC it has a malloc too.
#include <dlfcn.h>

#include "testing.h"

#ifdef LIBRARY
FRAME void *reallocarray(void *old, size_t count, size_t size) {
    return keep(realloc(old, count * size));
}

#ifdef OWN_MALLOC
FRAME void *malloc(size_t size) {
    static char memory[100];
    return size <= sizeof memory ? memory : NULL;
}
#endif

void work(void) {
    free(keep(reallocarray(NULL, 10, 7)));
    keep(malloc(5));
}
#else
int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_DEEPBIND);
    CHECK(library);
    ((void (*)(void))dlsym(library, "work"))();
}
#endif
