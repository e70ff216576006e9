#include "injector/hooks/allocator_table.h"

#include <stddef.h>

// clang-format off
static const struct lp_allocator_functions STANDARD[] = {
    {{LP_HEAP_ALLOCATES, .size = 1}, "malloc valloc pvalloc __libc_malloc __libc_valloc __libc_pvalloc"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "calloc __libc_calloc"},
    {{LP_HEAP_ALLOCATES, .size = 2}, "aligned_alloc memalign __libc_memalign"},
    {{LP_HEAP_ALLOCATES, .size = 3, .is_indirect = true}, "posix_memalign __posix_memalign"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2}, "realloc __libc_realloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .count = 2, .size = 3}, "reallocarray"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .count = 2, .size = 3, .is_indirect = true}, "reallocarr"},
    {{LP_HEAP_RESIZES_OR_FREES, .pointer = 1, .size = 2}, "reallocf"},
    {{LP_HEAP_COPIES_STRING}, "strdup strndup"},
    {{LP_HEAP_FREES, .pointer = 1}, "free free_sized free_aligned_sized cfree __libc_free __libc_cfree"},
    {{LP_HEAP_TELLS_SIZE, .pointer = 1}, "malloc_usable_size malloc_size"},
    /* new and new[]; the last two lines take a hint of LLVM's */
    {{LP_HEAP_ALLOCATES, .size = 1},
     "_Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t "
     "_Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t _ZnamSt11align_val_tRKSt9nothrow_t "
     "_Znwm12__hot_cold_t _ZnwmRKSt9nothrow_t12__hot_cold_t _ZnwmSt11align_val_t12__hot_cold_t "
     "_Znam12__hot_cold_t _ZnamRKSt9nothrow_t12__hot_cold_t _ZnamSt11align_val_t12__hot_cold_t"},
    /* delete and delete[] */
    {{LP_HEAP_FREES, .pointer = 1},
     "_ZdlPv _ZdlPvm _ZdlPvRKSt9nothrow_t _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t "
     "_ZdlPvSt11align_val_tRKSt9nothrow_t "
     "_ZdaPv _ZdaPvm _ZdaPvRKSt9nothrow_t _ZdaPvSt11align_val_t _ZdaPvmSt11align_val_t "
     "_ZdaPvSt11align_val_tRKSt9nothrow_t"},
    {},
};

/* The names with _with_usize are those of Redis's copy. */
static const struct lp_allocator_functions JEMALLOC[] = {
    {{LP_HEAP_ALLOCATES, .size = 1}, "malloc valloc pvalloc"},
    {{LP_HEAP_ALLOCATES, .size = 1, .arena = 2}, "mallocx"},
    {{LP_HEAP_ALLOCATES, .size = 1, .usable_size = 2}, "malloc_with_usize"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "calloc"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2, .usable_size = 3}, "calloc_with_usize"},
    {{LP_HEAP_ALLOCATES, .size = 2}, "aligned_alloc memalign"},
    {{LP_HEAP_ALLOCATES, .size = 3, .is_indirect = true}, "posix_memalign"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2}, "realloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2, .arena = 3}, "rallocx"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2, .usable_size = 4}, "realloc_with_usize"},
    {{LP_HEAP_RESIZES_IN_PLACE, .pointer = 1, .size = 2}, "xallocx"},
    {{LP_HEAP_FREES, .pointer = 1}, "free free_sized free_aligned_sized free_with_usize dallocx sdallocx"},
    {{LP_HEAP_TELLS_SIZE, .pointer = 1}, "malloc_usable_size malloc_size sallocx"},
    {{LP_HEAP_CONTROLS}, "mallctl"},
    {{LP_HEAP_NUMBERS_CONTROL}, "mallctlnametomib"},
    {{LP_HEAP_CONTROLS_BY_NUMBER}, "mallctlbymib"},
    {{LP_HEAP_NONE}, "nallocx malloc_stats_print"},
    {},
};

static const struct lp_allocator_functions REDIS[] = {
    {{LP_HEAP_ALLOCATES, .size = 1, .usable_size = LP_KNOWS_USABLE_SIZE},
     "zmalloc zmalloc_usable ztrymalloc ztrymalloc_usable zcalloc zcalloc_usable ztrycalloc ztrycalloc_usable "
     "valkey_malloc valkey_calloc RM_Alloc RM_TryAlloc"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2, .usable_size = LP_KNOWS_USABLE_SIZE},
     "zcalloc_num RM_Calloc RM_TryCalloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2, .usable_size = LP_KNOWS_USABLE_SIZE},
     "zrealloc zrealloc_usable ztryrealloc ztryrealloc_usable ztryrealloc_usable_internal valkey_realloc"},
    {{LP_HEAP_FREES, .pointer = 1}, "zfree zfree_usable zfree_with_size valkey_free RM_Free"},
    {},
};

static const struct lp_allocator_functions TCMALLOC[] = {
    {{LP_HEAP_ALLOCATES, .size = 1},
     "malloc malloc_skip_new_handler valloc pvalloc new new_nothrow new_aligned new_aligned_nothrow "
     "newarray newarray_nothrow newarray_aligned newarray_aligned_nothrow"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "calloc"},
    {{LP_HEAP_ALLOCATES, .size = 2}, "memalign"},
    {{LP_HEAP_ALLOCATES, .size = 3, .is_indirect = true}, "posix_memalign"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2}, "realloc"},
    {{LP_HEAP_FREES, .pointer = 1},
     "free free_sized free_aligned_sized cfree delete delete_sized delete_nothrow delete_aligned delete_sized_aligned "
     "delete_aligned_nothrow deletearray deletearray_sized deletearray_nothrow deletearray_aligned "
     "deletearray_sized_aligned deletearray_aligned_nothrow"},
    {{LP_HEAP_TELLS_SIZE, .pointer = 1}, "malloc_size"},
    {{LP_HEAP_NONE}, "nallocx malloc_stats set_new_mode query_new_mode"},
    {},
};

static const struct lp_allocator_functions MIMALLOC[] = {
    {{LP_HEAP_ALLOCATES, .size = 1},
     "malloc malloc_small malloc_aligned malloc_aligned_at zalloc zalloc_small zalloc_aligned zalloc_aligned_at "
     "alloc_new", true},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "calloc calloc_aligned calloc_aligned_at mallocn alloc_new_n", true},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2},
     "realloc realloc_aligned realloc_aligned_at rezalloc rezalloc_aligned rezalloc_aligned_at", true},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .count = 2, .size = 3},
     "reallocn recalloc recalloc_aligned recalloc_aligned_at", true},
    {{LP_HEAP_RESIZES_OR_FREES, .pointer = 1, .size = 2}, "reallocf", true},
    {{LP_HEAP_COPIES_STRING}, "strdup strndup", true},
    {{LP_HEAP_COPIES_STRING, .pointer = 2}, "realpath", true},

    /* The size that umalloc_aligned stores includes what lies before the block. */
    {{LP_HEAP_ALLOCATES, .size = 1},
     "valloc pvalloc new new_nothrow new_aligned new_aligned_nothrow umalloc_aligned uzalloc_aligned"},
    {{LP_HEAP_ALLOCATES, .size = 1, .usable_size = 2}, "umalloc umalloc_small uzalloc_small"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "new_n"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2, .usable_size = 3}, "ucalloc"},
    {{LP_HEAP_ALLOCATES, .size = 2}, "memalign aligned_alloc"},
    {{LP_HEAP_ALLOCATES, .size = 3, .is_indirect = true}, "posix_memalign"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2}, "new_realloc expand _expand"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2, .usable_size = 4}, "urealloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .count = 2, .size = 3},
     "reallocarray new_reallocn aligned_recalloc aligned_offset_recalloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .count = 2, .size = 3, .is_indirect = true}, "reallocarr"},
    {{LP_HEAP_COPIES_STRING}, "mbsdup"},
    {{LP_HEAP_COPIES_STRING, .is_indirect = true}, "dupenv_s"},
    /* Its characters have two bytes or four, by the release. */
    {{LP_HEAP_COPIES_STRING, .usable_size = LP_KNOWS_USABLE_SIZE}, "wcsdup"},
    {{LP_HEAP_FREES, .pointer = 1}, "free free_small free_size free_size_aligned free_aligned cfree ufree"},
    {{LP_HEAP_TELLS_SIZE, .pointer = 1}, "usable_size malloc_size malloc_usable_size"},

    {{LP_HEAP_CREATES_ARENA}, "heap_new heap_new_ex heap_new_in_arena"},
    {{LP_HEAP_NAMES_ARENA, .arena = 1}, "heap_theap"},
    {{LP_HEAP_CHOOSES_ARENA, .arena = 1}, "heap_set_default theap_set_default"},
    {{LP_HEAP_DELETES_ARENA, .arena = 1}, "heap_delete"},
    {{LP_HEAP_CLEARS_ARENA, .arena = 1}, "heap_destroy"},
    /* It frees the blocks of whole threads. */
    {{LP_HEAP_UNKNOWN}, "subproc_destroy"},
    /* wdupenv_s always fails outside Windows. */
    {{LP_HEAP_NONE}, "malloc_good_size register_deferred_free subproc_new subproc_delete wdupenv_s"},
    {},
};

static const struct lp_allocator_functions CPYTHON[] = {
    {{LP_HEAP_ALLOCATES, .size = 2}, "_PyMem_MiMalloc _PyObject_MiMalloc"},
    {{LP_HEAP_ALLOCATES, .count = 2, .size = 3}, "_PyMem_MiCalloc _PyObject_MiCalloc"},
    {{LP_HEAP_ALLOCATES, .pointer = 2, .size = 3}, "_PyMem_MiRealloc _PyObject_MiRealloc"},
    {{LP_HEAP_FREES, .pointer = 2}, "_PyMem_MiFree _PyObject_MiFree"},
    {},
};

static const struct lp_allocator_functions ONETBB[] = {
    {{LP_HEAP_ALLOCATES, .size = 1}, "scalable_malloc scalable_aligned_malloc"},
    {{LP_HEAP_ALLOCATES, .count = 1, .size = 2}, "scalable_calloc"},
    {{LP_HEAP_ALLOCATES, .size = 3, .is_indirect = true}, "scalable_posix_memalign"},
    {{LP_HEAP_ALLOCATES, .pointer = 1, .size = 2},
     "scalable_realloc scalable_aligned_realloc __TBB_malloc_safer_realloc __TBB_malloc_safer_aligned_realloc"},
    {{LP_HEAP_FREES, .pointer = 1}, "scalable_free scalable_aligned_free __TBB_malloc_safer_free"},
    {{LP_HEAP_TELLS_SIZE, .pointer = 1}, "scalable_msize __TBB_malloc_safer_msize"},
    /* rml::pool_malloc and its kin */
    {{LP_HEAP_ALLOCATES, .arena = 1, .size = 2},
     "_ZN3rml11pool_mallocEPNS_10MemoryPoolEm _ZN3rml19pool_aligned_mallocEPNS_10MemoryPoolEmm"},
    {{LP_HEAP_ALLOCATES, .arena = 1, .pointer = 2, .size = 3},
     "_ZN3rml12pool_reallocEPNS_10MemoryPoolEPvm _ZN3rml20pool_aligned_reallocEPNS_10MemoryPoolEPvmm"},
    {{LP_HEAP_FREES, .pointer = 2}, "_ZN3rml9pool_freeEPNS_10MemoryPoolEPv"},
    {{LP_HEAP_CLEARS_ARENA, .arena = 1}, "_ZN3rml10pool_resetEPNS_10MemoryPoolE _ZN3rml12pool_destroyEPNS_10MemoryPoolE"},
    {{LP_HEAP_NONE}, "scalable_allocation_mode scalable_allocation_command"},
    {},
};

static const struct lp_allocator_functions GLIB[] = {
    {{LP_HEAP_ALLOCATES, .size = 1}, "alloc alloc0"},
    {{LP_HEAP_COPIES, .size = 1}, "copy"},
    {{LP_HEAP_FREES, .pointer = 2}, "free1"},
    {{LP_HEAP_FREES_LIST, .pointer = 2}, "free_chain_with_offset"},
    {},
};
// clang-format on

const struct lp_known_allocator lp_standard_allocator = {.name = "malloc", .functions = STANDARD};

const struct lp_known_allocator lp_known_allocators[] = {
    {
        .name = "jemalloc",
        .prefixes = "je_ _rjem_",
        .markers = "malloc mallocx",
        .rare_markers = "xallocx dallocx sdallocx je_malloc_default",
        .functions = JEMALLOC,
        .wrappers = REDIS,
        .wrapper_marker = "zmalloc_used_memory",
        .arena_style = LP_ARENA_BY_FLAGS_OR_DEFAULT,
        .can_replace_malloc = true,
        .libraries = "libjemalloc.so* libjemalloc-*.so*",
        .mappers = "*je_pages_map *je_pages_boot",
        .slow_paths = "*je_malloc_default *je_free_default *je_sdallocx_default "
                      "*je_calloc_internal *je_realloc_internal do_rallocx",
        .internals = "*je_* do_rallocx do_realloc_nonnull_zero",
    },
    {
        /* Its functions are never inlined. */
        .name = "tcmalloc",
        .prefixes = "tc_",
        .markers = "malloc_skip_new_handler",
        .functions = TCMALLOC,
        .can_replace_malloc = true,
        .libraries = "libtcmalloc.so* libtcmalloc_minimal*.so* libtcmalloc_debug.so* libtcmalloc_and_profiler.so*",
        .mappers = "_Z20TCMalloc_SystemAllocmPmm",
        .internals = "_Z*TCMalloc_*",
    },
    {
        .name = "mimalloc",
        .prefixes = "mi_",
        .markers = "malloc malloc_aligned heap_malloc heap_malloc_aligned zalloc_aligned heap_alloc_new",
        .functions = MIMALLOC,
        .arena_forms = "heap_ theap_",
        .arena_style = LP_ARENA_BY_HANDLE_OR_DEFAULT,
        .can_replace_malloc = true,
        .wrappers = CPYTHON,
        .wrapper_marker = "_PyMem_MiMalloc",
        .libraries = "libmimalloc.so* libmimalloc-*.so*",
        .mappers = "_mi_prim_alloc _mi_os_alloc _mi_os_alloc_aligned mi_unix_mmap",
        .slow_paths = "_mi_malloc_generic _mi_free_generic mi_free_generic* _mi_page_retire",
        .internals = "mi_* _mi_* _Z*mi_*",
    },
    {
        .name = "oneTBB",
        .prefixes = "",
        .markers = "scalable_malloc",
        .functions = ONETBB,
        .libraries = "libtbbmalloc.so* libtbbmalloc_debug.so* libtbbmalloc-*.so*",
        .slow_paths = "_ZN3rml8internal*internal*Malloc* _ZN3rml8internal*internal*Free*",
        .internals = "_ZN3rml* __TBB_*",
    },
    {
        .name = "GLib's slices",
        .prefixes = "g_slice_",
        .markers = "alloc",
        .obsolete_with = "g_string_free_and_steal",
        .functions = GLIB,
    },
    {},
};
