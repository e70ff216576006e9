/* glibc's second names for its allocation functions. Their usual caller is a replacement for malloc, whose block has
 * been counted by then. Any other code may call them too, and mix them with the standard names. */
#include "agent/heap.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/new_blocks.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"

__typeof__(malloc) __libc_malloc, __libc_valloc, __libc_pvalloc;
__typeof__(calloc) __libc_calloc, __libc_memalign;
__typeof__(realloc) __libc_realloc;
__typeof__(free) __libc_free;

static LP_OUT_OF_LINE void *find_next(_Atomic(void *) *cache, const char *name) {
    lp_next_resolve();
    void *function = lp_object_function(lp_next_object(name), name);
    *cache = function;
    return function;
}

/* Few programs call these, so each is looked up at its first call and not at every start. */
#define NEXT(name)                                                                                                     \
    __extension__({                                                                                                    \
        static _Atomic(void *) cache;                                                                                  \
        void *known = cache;                                                                                           \
        (__typeof__(name) *)(LP_LIKELY(known) ? known : find_next(&cache, #name));                                     \
    })

/* The agent must not start in the midst of a malloc that it would then patch. */
static bool enter_for(const void *function) {
    return lp_self.activity != LP_ACTIVITY_ALLOCATOR && !lp_records_itself(function) && !lp_next.sanitizer &&
           (lp_agent.phase == LP_PHASE_RECORDING || !lp_allocator_ahead()) && lp_heap_enter();
}

/* What an allocator takes outside its hooked functions, as in a constructor, is memory to make blocks of. */
static LP_ALWAYS_INLINE bool enter_to_allocate(const void *function) {
    if (!enter_for(function))
        return false;
    struct lp_module caller;
    bool is_allocators =
        lp_module_at((uintptr_t)__builtin_return_address(0), &caller) && lp_object_symbol(caller.object, "malloc");
    if (is_allocators)
        lp_heap_leave();
    return !is_allocators;
}

/* A sampled heap passes most calls on without entering, if malloc is libc's. Should they come back through a wrapper
 * of the standard name, they must not get a second chance to be sampled. */
static bool may_have_been_passed_over(const void *function, const void *standard) {
    return lp_agent.settings.heap_interval && lp_next.allocator == lp_next.libc && function != standard;
}

/* Another allocator would misread the block, if it were asked for the usable size. */
static LP_ALWAYS_INLINE void *prepare(void *block, size_t kept, size_t size, const char *function) {
    return lp_next.allocator == lp_next.libc ? lp_new_malloc_block(block, kept, size, function)
                                             : lp_new_block(block, kept, size, function);
}

static LP_ALWAYS_INLINE void *allocate(__typeof__(malloc) *next, size_t size, const char *function) {
    return enter_to_allocate(next) ? prepare(lp_heap_leave_with(next(size), size), 0, size, function) : next(size);
}

LP_EXPORT void *__libc_malloc(size_t size) {
    return allocate(NEXT(__libc_malloc), size, "malloc");
}

LP_EXPORT void *__libc_valloc(size_t size) {
    return allocate(NEXT(__libc_valloc), size, "valloc");
}

LP_EXPORT void *__libc_pvalloc(size_t size) {
    return allocate(NEXT(__libc_pvalloc), size, "pvalloc");
}

LP_EXPORT void *__libc_memalign(size_t alignment, size_t size) {
    __typeof__(memalign) *next = NEXT(__libc_memalign);
    return enter_to_allocate(next) ? prepare(lp_heap_leave_with(next(alignment, size), size), 0, size, "memalign")
                                   : next(alignment, size);
}

LP_EXPORT void *__libc_calloc(size_t count, size_t size) {
    __typeof__(calloc) *next = NEXT(__libc_calloc);
    if (may_have_been_passed_over(next, lp_next.calloc) || !enter_to_allocate(next))
        return next(count, size);
    return lp_new_block(lp_heap_leave_with(next(count, size), count * size), 0, 0, "calloc");
}

LP_EXPORT void *__libc_realloc(void *old, size_t size) {
    __typeof__(realloc) *next = NEXT(__libc_realloc);
    if (may_have_been_passed_over(next, lp_next.realloc) || !enter_to_allocate(next))
        return next(old, size);
    bool asks_size = !old || (lp_agent.settings.scans_leaks && lp_next.allocator == lp_next.libc);
    size_t kept = asks_size ? lp_kept_by_realloc(old) : SIZE_MAX;
    void *block = old && lp_heap_record_free(old, LP_RECORD_RESIZING)
                      ? lp_heap_leave_resized(old, next(old, size), size)
                      : lp_heap_leave_with(next(old, size), size);
    return prepare(block, kept, size, "realloc");
}

LP_EXPORT void __libc_free(void *block) {
    __typeof__(free) *next = NEXT(__libc_free);
    if (!block || !enter_for(next)) {
        next(block);
        return;
    }
    lp_heap_record_free(block, LP_RECORD_FREE);
    next(block);
    lp_heap_leave();
}
