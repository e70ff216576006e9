/* The C allocation functions. */
#include "agent/heap.h"
#include "agent/linux/give_way.h"
#include "agent/linux/hooks/allocator_hooks.h"
#include "agent/linux/leaks/new_blocks.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"

/* Makes a call that returns a block, and makes it again if it has failed for want of the agent's memory. */
#define WITH_ROOM(size, call)                                                                                          \
    __extension__({                                                                                                    \
        void *granted = (call);                                                                                        \
        LP_LIKELY(granted) || (size) == 0 || !lp_give_way(size) ? granted : (call);                                    \
    })

/* In a pause and in a sampled heap few calls need a record, and none with the heap off or with heap thunks in charge.
 * The four common hooks pass the others on by a jump, with no frame of their own. The thread then does not count as
 * being in the allocator, which in a sampled heap will do only for libc's: another may call hooked functions. */
static LP_ALWAYS_INLINE bool is_libcs(void) {
    return lp_next.allocator == lp_next.libc;
}

/* Without the heap, a hook is still the agent's chance to meet a new thread or a forked child. */
static LP_ALWAYS_INLINE bool is_known_thread(void) {
    return LP_LIKELY(lp_self.activity == LP_ACTIVITY_PROGRAM && lp_self.thread->events.state);
}

static LP_ALWAYS_INLINE bool skips_allocation(size_t size) {
    const struct lp_arena *arena = lp_agent.arena;
    if (LP_UNLIKELY(!arena))
        return false;
    if (LP_LIKELY(LP_LOAD_RELAXED(&arena->is_paused)))
        return true;
    if (!lp_agent.hooks_malloc)
        return is_known_thread();
    return size < lp_agent.settings.heap_interval && is_libcs() && lp_self.activity == LP_ACTIVITY_PROGRAM &&
           lp_heap_sampler_passes(&lp_self.thread->heap_sampler, size);
}

static LP_ALWAYS_INLINE bool skips_free(const void *block) {
    const struct lp_arena *arena = lp_agent.arena;
    if (LP_UNLIKELY(!arena))
        return false;
    if (LP_LIKELY(arena->filters_frees))
        return LP_LIKELY(!lp_filter_has(arena, lp_untagged((uintptr_t)block)));
    if (!lp_agent.hooks_malloc)
        return is_known_thread();
    return lp_agent.settings.heap_interval && is_libcs() && LP_LIKELY(!lp_may_be_sampled(block));
}

static LP_ALWAYS_INLINE bool enter_for(const void *function) {
    return !lp_records_itself(function) && lp_heap_enter();
}

/* Makes a call of a hook as if the thread were not in a patched allocator. */
#define FOR_PROGRAM(call)                                                                                              \
    __extension__({                                                                                                    \
        lp_self.is_in_patched_allocator = false;                                                                       \
        lp_heap_leave();                                                                                               \
        void *made = (call);                                                                                           \
        lp_set_activity(LP_ACTIVITY_ALLOCATOR);                                                                        \
        lp_self.is_in_patched_allocator = true;                                                                        \
        made;                                                                                                          \
    })

static void *watched_malloc(size_t size), *watched_calloc(size_t count, size_t size),
    *watched_realloc(void *old, size_t size);

/* These three are reached by tail calls, so their return address is the hook's. */
static LP_OUT_OF_LINE void *inner_malloc(size_t size) {
    return lp_is_call_for_program(__builtin_return_address(0), false) ? FOR_PROGRAM(watched_malloc(size))
                                                                      : WITH_ROOM(size, lp_next.malloc(size));
}

static LP_OUT_OF_LINE void *inner_calloc(size_t count, size_t size) {
    return lp_is_call_for_program(__builtin_return_address(0), true)
               ? FOR_PROGRAM(watched_calloc(count, size))
               : WITH_ROOM(count * size, lp_next.calloc(count, size));
}

static LP_OUT_OF_LINE void *inner_realloc(void *old, size_t size) {
    return lp_is_call_for_program(__builtin_return_address(0), false) ? FOR_PROGRAM(watched_realloc(old, size))
                                                                      : WITH_ROOM(size, lp_next.realloc(old, size));
}

static LP_ALWAYS_INLINE void *leave_with(void *block, size_t size, const char *function) {
    return lp_new_malloc_block(lp_heap_leave_with(block, size), 0, size, function);
}

static LP_OUT_OF_LINE void *watched_malloc(size_t size) {
    return lp_heap_enter() ? leave_with(WITH_ROOM(size, lp_next.malloc(size)), size, "malloc") : inner_malloc(size);
}

LP_EXPORT void *malloc(size_t size) {
    return skips_allocation(size) ? lp_next.malloc(size) : watched_malloc(size);
}

static LP_OUT_OF_LINE void *watched_calloc(size_t count, size_t size) {
    if (!lp_heap_enter())
        return inner_calloc(count, size);
    void *block = lp_heap_leave_with(WITH_ROOM(count * size, lp_next.calloc(count, size)), count * size);
    return lp_new_block(block, 0, 0, "calloc");
}

LP_EXPORT void *calloc(size_t count, size_t size) {
    return skips_allocation(count * size) ? lp_next.calloc(count, size) : watched_calloc(count, size);
}

LP_EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return enter_for(lp_next.aligned_alloc) ? leave_with(lp_next.aligned_alloc(alignment, size), size, "aligned_alloc")
                                            : lp_next.aligned_alloc(alignment, size);
}

LP_EXPORT void *memalign(size_t alignment, size_t size) {
    return enter_for(lp_next.memalign) ? leave_with(lp_next.memalign(alignment, size), size, "memalign")
                                       : lp_next.memalign(alignment, size);
}

LP_EXPORT void *valloc(size_t size) {
    return enter_for(lp_next.valloc) ? leave_with(lp_next.valloc(size), size, "valloc") : lp_next.valloc(size);
}

/* jemalloc leaves this to libc, so the block may not be one of malloc's. */
LP_EXPORT void *pvalloc(size_t size) {
    if (!enter_for(lp_next.pvalloc))
        return lp_next.pvalloc(size);
    return lp_new_block(lp_heap_leave_with(lp_next.pvalloc(size), size), 0, size, "pvalloc");
}

LP_EXPORT int posix_memalign(void **ret, size_t alignment, size_t size) {
    if (!enter_for(lp_next.posix_memalign))
        return lp_next.posix_memalign(ret, alignment, size);
    int error = lp_next.posix_memalign(ret, alignment, size);
    leave_with(error ? NULL : *ret, size, "posix_memalign");
    return error;
}

static LP_OUT_OF_LINE void watched_free(void *block) {
    if (!block)
        return;
    if (!lp_heap_enter()) {
        lp_record_inner_free(block);
        lp_next.free(block);
        return;
    }
    lp_heap_record_free(block, LP_RECORD_FREE);
    lp_next.free(block);
    lp_heap_leave();
}

LP_EXPORT void free(void *block) {
    if (skips_free(block))
        lp_next.free(block);
    else
        watched_free(block);
}

static LP_ALWAYS_INLINE void *resize(void *old, size_t size) {
    if (!old || !lp_heap_record_free(old, LP_RECORD_RESIZING))
        return lp_heap_leave_with(WITH_ROOM(size, lp_next.realloc(old, size)), size);
    return lp_heap_leave_resized(old, WITH_ROOM(size, lp_next.realloc(old, size)), size);
}

static LP_OUT_OF_LINE void *resize_for_scan(void *old, size_t size) {
    size_t kept = lp_kept_by_realloc(old);
    return lp_new_malloc_block(resize(old, size), kept, size, "realloc");
}

static LP_OUT_OF_LINE void *watched_realloc(void *old, size_t size) {
    if (!lp_heap_enter())
        return inner_realloc(old, size);
    return LP_UNLIKELY(lp_agent.settings.scans_leaks) ? resize_for_scan(old, size) : resize(old, size);
}

/* Given no block, libc goes on to its own malloc, which after an attach leads to the hook and would count it again. */
LP_EXPORT void *realloc(void *old, size_t size) {
    return (old || !lp_next.is_late) && skips_free(old) && skips_allocation(size) ? lp_next.realloc(old, size)
                                                                                  : watched_realloc(old, size);
}

LP_EXPORT void *reallocarray(void *old, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || !enter_for(lp_next.reallocarray))
        return LP_NEXT(reallocarray)(old, count, item_size);
    size_t kept = lp_agent.settings.scans_leaks ? lp_kept_by_realloc(old) : 0;
    void *block = old && lp_heap_record_free(old, LP_RECORD_RESIZING)
                      ? lp_heap_leave_resized(old, lp_next.reallocarray(old, count, item_size), size)
                      : lp_heap_leave_with(lp_next.reallocarray(old, count, item_size), size);
    return lp_new_malloc_block(block, kept, size, "reallocarray");
}
