// Has a pool of its own, which it carves from mappings, and maps memory for other uses too.
#define _GNU_SOURCE
#include <sys/mman.h>

#include "testing.h"

enum {
    PAGE = 4096
};

struct pool {
    char *next;
};

static char *map(size_t size, int protection) {
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FRAME void *pool_get(struct pool *pool, size_t size) {
    if (!pool->next)
        pool->next = map(1 << 20, PROT_READ | PROT_WRITE);
    if (size > PAGE)
        return NULL;
    return (pool->next += size) - size;
}

FRAME void pool_put(struct pool *pool, void *block) {
    keep(pool), keep(block);
}

FRAME void *pool_grow(struct pool *pool, void *old, size_t size) {
    void *block = pool_get(pool, size);
    if (block)
        pool_put(pool, old);
    return block;
}

FRAME static void use_pool(void) {
    struct pool pool = {0};
    for (int i = 0; i < 100; i++)
        pool_put(&pool, pool_get(&pool, 40));
    void *block = pool_grow(&pool, pool_get(&pool, 100), 300);
    CHECK(!pool_grow(&pool, block, 1 << 20));
}

FRAME static void use_mappings(void) {
    char *memory = map(10 * PAGE, PROT_READ | PROT_WRITE);
    munmap(memory + 4 * PAGE, 2 * PAGE);
    munmap(memory, 4 * PAGE);
    CHECK(mremap(memory + 6 * PAGE, 4 * PAGE, 20 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    munmap(map(100, PROT_READ), 100);
    map(1 << 30, PROT_NONE);
    free(keep(malloc(8 << 20)));
}

int main(void) {
    use_pool();
    use_mappings();
    return 0;
}
