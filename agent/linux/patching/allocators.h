/* The allocators whose functions have been patched (wire/heap_role.h). Context: adding, removing and watching run on
 * a visit, as for agent/linux/patching/patches.h; the rest is signal-safe. */
#pragma once

#include "agent/linux/patching/bundles.h"

enum {
    LP_ALLOCATOR_LIBRARIES_MAX = 16
};

struct lp_allocators {
    struct lp_range patched_malloc;      /* the library behind the exported hooks, if it is patched */
    size_t (*usable_size_entry)(void *); /* its malloc_usable_size(), if lp_next has the moved instructions */
    struct lp_range loader;
    _Atomic bool may_miss_frees; /* one that may be inlined is in use; only if leaks are looked for */

    /* Libraries that hold nothing but an allocator. A vacant entry ends at 0. */
    _Atomic size_t library_count;
    struct lp_range libraries[LP_ALLOCATOR_LIBRARIES_MAX];
};

extern LP_INTERNAL struct lp_allocators lp_allocators;

/* The bundle's patches are in place. */
void lp_allocators_add(const struct lp_module *module, struct lp_mapped_bundle *mapped);

/* The module that started at this address is gone, or its patches are. */
void lp_allocators_remove(uintptr_t module_start);

/* After dlclose(). The program may map something else where a library was. */
void lp_allocators_forget_unloaded(void);

static LP_ALWAYS_INLINE bool lp_is_in_allocator_library(uintptr_t pc) {
    for (size_t i = 0, count = LP_LOAD_RELAXED(&lp_allocators.library_count); i < count; i++)
        if (pc >= lp_allocators.libraries[i].start && pc < lp_allocators.libraries[i].end)
            return true;
    return false;
}

/* The name of the function whose moved instructions begin at `body`, behind a heap thunk. */
const char *lp_allocator_function_name(uintptr_t body);

/* The moved instructions of a function that has a heap thunk and no other hook; or NULL. */
void *lp_allocator_body(const void *function);

static LP_ALWAYS_INLINE bool lp_malloc_is_patched(void) {
    return lp_allocators.patched_malloc.end > lp_allocators.patched_malloc.start;
}

/* Whether an exported hook has only to jump to this function of lp_next. */
static LP_ALWAYS_INLINE bool lp_records_itself(const void *function) {
    return lp_range_has(lp_allocators.patched_malloc, (uintptr_t)function);
}

/* Notes what a module that has just been hooked imports for the following function; with NULL, what all modules do.
 * pre: no other module is being loaded or unloaded. */
void lp_watch_for_bypass(const struct lp_module *newcomer);

/* Whether the program has called a malloc library that is not patched by a name that has no hook. Once true it stays
 * so, even if the caller's module is unloaded. */
bool lp_malloc_is_bypassed(void);
