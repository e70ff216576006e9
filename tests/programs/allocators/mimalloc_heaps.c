// Blocks that go away with their heap, and others that outlive it. Only the functions named kept_* leave any.
#include <mimalloc.h>
#include <stdlib.h>

#include "frames.h"
#include "testing.h"

static void *volatile survivors[4];

FRAME static void destroyed(void) {
    for (int round = 0; round < 3; round++) {
        mi_heap_t *heap = mi_heap_new();
        for (int i = 0; i < 100; i++)
            keep(mi_heap_malloc_aligned(heap, 100, 64));
        mi_free(mi_heap_strdup(heap, "freed early"));
        void *block = mi_heap_malloc(heap, 1000);
        CHECK(mi_expand(block, 990) == block);
        mi_heap_destroy(heap);
    }
}

FRAME static void kept_by_moving(mi_heap_t *heap) {
    survivors[0] = mi_realloc(mi_heap_malloc(heap, 8), 5000);
}

FRAME static void kept_by_deleting(void) {
    mi_heap_t *heap = mi_heap_new();
    survivors[1] = mi_heap_malloc(heap, 300);
    mi_heap_delete(heap);
    mi_heap_destroy(mi_heap_new());
}

FRAME static void kept_after_default(void) {
    survivors[2] = mi_malloc(20);
}

FRAME static void as_default(void) {
    mi_heap_t *heap = mi_heap_new();
#if MI_MALLOC_VERSION >= 30200
    mi_theap_t *earlier = mi_theap_set_default(mi_heap_theap(heap));
    keep(mi_malloc(40));
    mi_theap_set_default(earlier);
#else
    mi_heap_t *earlier = mi_heap_set_default(heap);
    keep(malloc(40)); // Debian's build is also malloc
    mi_heap_set_default(earlier);
#endif
    kept_after_default();
    kept_by_moving(heap);
    mi_heap_destroy(heap);
}

int main(void) {
    destroyed();
    kept_by_deleting();
    as_default();
}
