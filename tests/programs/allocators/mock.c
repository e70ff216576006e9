// A small allocator with mimalloc's names, for what no real one shows. It maps its memory, has thread-local storage,
// and hands out the block that was freed last. Blocks have at most 240 bytes.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#include "frames.h"

enum {
    BLOCK_SIZE = 256,
    CHUNK_SIZE = 1 << 20
};

static __thread void **free_list;

#ifdef INLINES
#define FAST_PATH inline __attribute__((always_inline))
#else
#define FAST_PATH FRAME
#endif

FRAME void *_mi_malloc_generic(void) {
    static char *next, *end;
    if (next == end) {
        next = mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        end = next + CHUNK_SIZE;
    }
    return (next += BLOCK_SIZE) - BLOCK_SIZE;
}

void *mi_malloc(size_t size);
void mi_free(void *block);

FAST_PATH void *mi_malloc(size_t size) {
    void **block = free_list;
    if (size > BLOCK_SIZE)
        return NULL;
    if (!block)
        return _mi_malloc_generic();
    free_list = *block;
    return block;
}

FAST_PATH void mi_free(void *block) {
    *(void **)block = free_list;
    free_list = block;
}

// As a later release might have it.
void mi_free_tomorrow(void *block) {
    *(void **)block = free_list;
    free_list = block;
}
