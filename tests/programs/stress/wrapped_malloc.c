// A library wraps the allocator, and serves the calls that come while it looks for that from a buffer of its own.
// build: -Wl,--no-as-needed -l:wrapped_malloc.so -Wl,-rpath,$ORIGIN
// plugin: yes
// records: 1000
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

#include "testing.h"

#ifdef PLUGIN
static _Alignas(16) char early[1 << 16];
static size_t early_size;
static int is_ready;

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

void get_ready(void) {
    is_ready = 1;
}

void *malloc(size_t size) {
    if (is_ready)
        return NEXT(malloc)(size);
    memset(early + early_size, 0x71, 16); // no header that libc would understand
    void *block = early + early_size + 16;
    early_size += (size + 31) & ~(size_t)15;
    return block;
}

void free(void *block) {
    if ((size_t)((char *)block - early) >= sizeof early)
        NEXT(free)(block);
}

void *calloc(size_t count, size_t size) {
    return is_ready ? NEXT(calloc)(count, size) : malloc(count * size);
}

#define FORWARD(type, name, parameters, ...)                                                                           \
    type name parameters {                                                                                             \
        return NEXT(name)(__VA_ARGS__);                                                                                \
    }
FORWARD(void *, realloc, (void *block, size_t size), block, size)
FORWARD(void *, aligned_alloc, (size_t alignment, size_t size), alignment, size)
FORWARD(void *, memalign, (size_t alignment, size_t size), alignment, size)
FORWARD(void *, valloc, (size_t size), size)
FORWARD(int, posix_memalign, (void **ret, size_t alignment, size_t size), ret, alignment, size)
FORWARD(size_t, malloc_usable_size, (void *block), block)
#else
void get_ready(void);

int main(void) {
    free(keep(malloc(100)));
    get_ready();
    for (int i = 0; i < 1000; i++)
        free(keep(realloc(malloc(100), 200)));
    burn(30);
    return 0;
}
#endif
