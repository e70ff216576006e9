// A library whose work() allocates three blocks and keeps two, of 100 and 11 bytes. It takes libc's functions by their
// second names, or with -DNEXT from dlsym(). With -DWRAPPER it is instead a malloc that forwards to those.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "testing.h"

void *__libc_malloc(size_t size), __libc_free(void *block);

#ifdef NEXT
#define LIBCS(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#else
#define LIBCS(name) __libc_##name
#endif

#ifdef WRAPPER
void *malloc(size_t size) {
    return LIBCS(malloc)(size);
}

void free(void *block) {
    LIBCS(free)(block);
}
#else
static void **volatile holder;

void work(void);

void work(void) {
    holder = LIBCS(malloc)(100);
    holder[3] = malloc(11);
    LIBCS(free)(keep(malloc(3000)));
}
#endif
