/* The C allocation functions. */
#include "agent/heap.h"
#include "agent/linux/next.h"

LP_EXPORT void *malloc(size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.malloc(size), size) : lp_next.malloc(size);
}

LP_EXPORT void *calloc(size_t count, size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.calloc(count, size), count * size)
                           : lp_next.calloc(count, size);
}

LP_EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.aligned_alloc(alignment, size), size)
                           : lp_next.aligned_alloc(alignment, size);
}

LP_EXPORT void *memalign(size_t alignment, size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.memalign(alignment, size), size)
                           : lp_next.memalign(alignment, size);
}

LP_EXPORT void *valloc(size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.valloc(size), size) : lp_next.valloc(size);
}

LP_EXPORT void *pvalloc(size_t size) {
    return lp_heap_enter() ? lp_heap_leave_with(lp_next.pvalloc(size), size) : lp_next.pvalloc(size);
}

LP_EXPORT int posix_memalign(void **ret, size_t alignment, size_t size) {
    if (!lp_heap_enter())
        return lp_next.posix_memalign(ret, alignment, size);
    int error = lp_next.posix_memalign(ret, alignment, size);
    lp_heap_leave_with(error ? NULL : *ret, size);
    return error;
}

LP_EXPORT void free(void *block) {
    if (!block)
        return;
    if (!lp_heap_enter()) {
        lp_next.free(block);
        return;
    }
    lp_heap_record_free(block, LP_RECORD_FREE);
    lp_next.free(block);
    lp_heap_leave();
}

/* Resizing to nothing may release the block and return NULL. Any other NULL is a failure that leaves it alone. */
static LP_ALWAYS_INLINE void *leave_resized(void *block, size_t size) {
    if (block || size == 0)
        lp_heap_record_allocation(block && lp_heap_chooses(block) ? block : NULL, size, LP_OWN_FRAME(),
                                  LP_RECORD_RESIZED);
    lp_heap_leave();
    return block;
}

LP_EXPORT void *realloc(void *old, size_t size) {
    if (!lp_heap_enter())
        return lp_next.realloc(old, size);
    if (!old || !lp_heap_record_free(old, LP_RECORD_RESIZING))
        return lp_heap_leave_with(lp_next.realloc(old, size), size);
    return leave_resized(lp_next.realloc(old, size), size);
}

LP_EXPORT void *reallocarray(void *old, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || !lp_heap_enter())
        return LP_NEXT(reallocarray)(old, count, item_size);
    if (!old || !lp_heap_record_free(old, LP_RECORD_RESIZING))
        return lp_heap_leave_with(lp_next.reallocarray(old, count, item_size), size);
    return leave_resized(lp_next.reallocarray(old, count, item_size), size);
}
