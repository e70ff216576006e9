// Defines malloc and its family in the executable, so that libc and every other library use them.
// Firefox, Chromium and bash carry their own allocators this way.
// records: 5000
// scanned: no
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char arena[256 << 20];
static atomic_size_t used;
static atomic_int foreign;

static int ours(void *block) {
    return (uintptr_t)block - (uintptr_t)arena < sizeof arena;
}

void *memalign(size_t align, size_t size) {
    align = align < 16 ? 16 : align;
    size_t need = size + align + 16, start;
    if (size > sizeof arena || (start = atomic_fetch_add(&used, need)) + need > sizeof arena)
        return errno = ENOMEM, NULL;
    size_t *block = (size_t *)(((uintptr_t)arena + start + 15 + align) & -align);
    block[-1] = size;
    return block;
}

size_t malloc_usable_size(void *block) {
    return block ? ((size_t *)block)[-1] : 0;
}
void *malloc(size_t size) {
    return memalign(16, size);
}
void *aligned_alloc(size_t align, size_t size) {
    return memalign(align, size);
}
int posix_memalign(void **out, size_t align, size_t size) {
    return (*out = memalign(align, size)) ? 0 : ENOMEM;
}
void *calloc(size_t n, size_t size) {
    return malloc(size && n > SIZE_MAX / size ? SIZE_MAX : n * size);
}
void free(void *block) {
    foreign += block && !ours(block);
} // Never reused, so always zeroed.

void *realloc(void *old, size_t size) {
    size_t old_size = malloc_usable_size(old);
    void *block = malloc(size);
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

int main(void) {
    int from_arena = 0;
    for (int i = 0; i < 5000; i++) {
        char *copy = strdup("allocated inside libc");
        from_arena += ours(copy);
        for (volatile int n = 0; n < 10000; n++) {
        }
        free(copy);
    }
    printf("from the arena: %d, foreign blocks freed: %d\n", from_arena, foreign);
    return from_arena != 5000 || foreign != 0;
}
