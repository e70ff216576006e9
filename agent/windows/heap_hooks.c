/* The system's heap, and the two C libraries that the system has. A block counts where the program asks for it: what a
 * hooked function does to get it is not recorded. Any other C library is seen through the system's heap. */
#include "agent/heap.h"
#include "agent/windows/area.h"
#include "agent/windows/detours.h"

/* The bodies of hooks. Each evaluates `call` once. */
#define ALLOCATE(size, call) return lp_heap_enter() ? lp_heap_leave_with(call, size) : (call)

#define RESIZE(old, size, frees_for_nothing, call)                                                                     \
    if (!lp_heap_enter())                                                                                              \
        return call;                                                                                                   \
    if (!(old) || !lp_heap_record_free(old, LP_RECORD_RESIZING))                                                       \
        return lp_heap_leave_with(call, size);                                                                         \
    void *block = call;                                                                                                \
    return lp_heap_leave_resized(old, block, block || (frees_for_nothing) ? (size) : 1)

static LP_ALWAYS_INLINE bool begin_release(const void *block) {
    bool is_recorded = block && lp_heap_enter();
    if (is_recorded)
        lp_heap_record_free(block, LP_RECORD_FREE);
    return is_recorded;
}

static LP_ALWAYS_INLINE void release(void (*next)(void *), void *block) {
    bool is_recorded = begin_release(block);
    next(block);
    if (is_recorded)
        lp_heap_leave();
}

/* One that overflows is refused, and must not look like a release. */
static size_t product(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

struct c_heap {
    void *(*malloc)(size_t), *(*calloc)(size_t, size_t), *(*realloc)(void *, size_t), *(*_expand)(void *, size_t);
    void *(*_recalloc)(void *, size_t, size_t);
    void *(*_aligned_malloc)(size_t, size_t), *(*_aligned_offset_malloc)(size_t, size_t, size_t);
    void *(*_aligned_realloc)(void *, size_t, size_t), *(*_aligned_offset_realloc)(void *, size_t, size_t, size_t);
    void *(*_aligned_recalloc)(void *, size_t, size_t, size_t);
    void *(*_aligned_offset_recalloc)(void *, size_t, size_t, size_t, size_t);
    void (*free)(void *), (*_aligned_free)(void *);
};

#define DEFINE_C_HEAP(library)                                                                                         \
    static struct c_heap library;                                                                                      \
    static void *library##_malloc(size_t size) {                                                                       \
        ALLOCATE(size, (library).malloc(size));                                                                        \
    }                                                                                                                  \
    static void *library##_calloc(size_t count, size_t size) {                                                         \
        ALLOCATE(product(count, size), (library).calloc(count, size));                                                 \
    }                                                                                                                  \
    static void *library##__aligned_malloc(size_t size, size_t alignment) {                                            \
        ALLOCATE(size, (library)._aligned_malloc(size, alignment));                                                    \
    }                                                                                                                  \
    static void *library##__aligned_offset_malloc(size_t size, size_t alignment, size_t offset) {                      \
        ALLOCATE(size, (library)._aligned_offset_malloc(size, alignment, offset));                                     \
    }                                                                                                                  \
    static void *library##_realloc(void *old, size_t size) {                                                           \
        RESIZE(old, size, true, (library).realloc(old, size));                                                         \
    }                                                                                                                  \
    static void *library##__expand(void *old, size_t size) {                                                           \
        RESIZE(old, size, false, (library)._expand(old, size));                                                        \
    }                                                                                                                  \
    static void *library##__recalloc(void *old, size_t count, size_t size) {                                           \
        RESIZE(old, product(count, size), true, (library)._recalloc(old, count, size));                                \
    }                                                                                                                  \
    static void *library##__aligned_realloc(void *old, size_t size, size_t alignment) {                                \
        RESIZE(old, size, true, (library)._aligned_realloc(old, size, alignment));                                     \
    }                                                                                                                  \
    static void *library##__aligned_offset_realloc(void *old, size_t size, size_t alignment, size_t offset) {          \
        RESIZE(old, size, true, (library)._aligned_offset_realloc(old, size, alignment, offset));                      \
    }                                                                                                                  \
    static void *library##__aligned_recalloc(void *old, size_t count, size_t size, size_t alignment) {                 \
        RESIZE(old, product(count, size), true, (library)._aligned_recalloc(old, count, size, alignment));             \
    }                                                                                                                  \
    static void *library##__aligned_offset_recalloc(void *old, size_t count, size_t size, size_t alignment,            \
                                                    size_t offset) {                                                   \
        RESIZE(old, product(count, size), true,                                                                        \
               (library)._aligned_offset_recalloc(old, count, size, alignment, offset));                               \
    }                                                                                                                  \
    static void library##_free(void *block) {                                                                          \
        release((library).free, block);                                                                                \
    }                                                                                                                  \
    static void library##__aligned_free(void *block) {                                                                 \
        release((library)._aligned_free, block);                                                                       \
    }

DEFINE_C_HEAP(msvcrt)
DEFINE_C_HEAP(ucrtbase)

static struct {
    void *(*RtlAllocateHeap)(HANDLE, ULONG, size_t), *(*RtlReAllocateHeap)(HANDLE, ULONG, void *, size_t);
    ULONG (*RtlFreeHeap)(HANDLE, ULONG, void *);
    HANDLE (*RtlDestroyHeap)(HANDLE);
} ntdll;

static void *ntdll_RtlAllocateHeap(HANDLE heap, ULONG flags, size_t size) {
    ALLOCATE(size, ntdll.RtlAllocateHeap(heap, flags, size));
}

static void *ntdll_RtlReAllocateHeap(HANDLE heap, ULONG flags, void *old, size_t size) {
    RESIZE(old, size, false, ntdll.RtlReAllocateHeap(heap, flags, old, size));
}

static ULONG ntdll_RtlFreeHeap(HANDLE heap, ULONG flags, void *block) {
    bool is_recorded = begin_release(block);
    ULONG result = ntdll.RtlFreeHeap(heap, flags, block);
    if (is_recorded)
        lp_heap_leave();
    return result;
}

static void record_release_of_all(HANDLE heap) {
    DWORD last_error = lp_own_teb()->last_error;
    for (PROCESS_HEAP_ENTRY entry = {0}; HeapWalk(heap, &entry);)
        if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY)
            lp_heap_record_free(entry.lpData, LP_RECORD_FREE);
    lp_own_teb()->last_error = last_error;
}

/* The process's own heap refuses to go. */
static HANDLE ntdll_RtlDestroyHeap(HANDLE heap) {
    if (!heap || heap == GetProcessHeap() || !lp_heap_enter())
        return ntdll.RtlDestroyHeap(heap);
    record_release_of_all(heap);
    HANDLE result = ntdll.RtlDestroyHeap(heap);
    lp_heap_leave();
    return result;
}

#define IN_NTDLL(name) LP_DETOUR(ntdll, name),
#define IN_MSVCRT(name) LP_DETOUR(msvcrt, name),
#define IN_UCRTBASE(name) LP_DETOUR(ucrtbase, name),

LP_DETOUR_GROUP(lp_system_heap_detours, "ntdll.dll", LP_FOR_HEAP, LP_SYSTEM_HEAP_FUNCTIONS(IN_NTDLL));
LP_DETOUR_GROUP(lp_msvcrt_detours, "msvcrt.dll", LP_FOR_HEAP, LP_C_HEAP_FUNCTIONS(IN_MSVCRT));
LP_DETOUR_GROUP(lp_ucrtbase_detours, "ucrtbase.dll", LP_FOR_HEAP, LP_C_HEAP_FUNCTIONS(IN_UCRTBASE));
