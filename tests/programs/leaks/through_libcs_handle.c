// Allocates and frees with functions that it has looked up in libc itself, as ctypes and JNA do.
// lost: 44 0
#include <dlfcn.h>

#include "leaks.h"

static void **volatile holder;

FRAME static void work(void) {
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    CHECK(libc);
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(libc, "malloc");
    void *(*resize)(void *, size_t) = (void *(*)(void *, size_t))dlsym(libc, "realloc");
    void (*release)(void *) = (void (*)(void *))dlsym(libc, "free");
    holder = resize(malloc(10), 5000);
    holder[3] = malloc(11);
    keep(allocate(44));
    release(keep(malloc(3000)));
}

int main(void) {
    work();
    scrub();
    return 0;
}
