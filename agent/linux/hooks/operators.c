#include "agent/linux/hooks/operators.h"

#include "agent/heap.h"
#include "agent/linux/imports.h"
#include "agent/linux/leaks/new_blocks.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/shortcuts.h"

// clang-format off
#define NEW_OPERATORS(X)                                                                                               \
    X(nwm) X(nwmRKSt9nothrow_t) X(nwmSt11align_val_t) X(nwmSt11align_val_tRKSt9nothrow_t)                              \
    X(nam) X(namRKSt9nothrow_t) X(namSt11align_val_t) X(namSt11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X)                                                                                            \
    X(dlPv) X(dlPvm) X(dlPvRKSt9nothrow_t) X(dlPvSt11align_val_t) X(dlPvmSt11align_val_t)                              \
    X(dlPvSt11align_val_tRKSt9nothrow_t)                                                                               \
    X(daPv) X(daPvm) X(daPvRKSt9nothrow_t) X(daPvSt11align_val_t) X(daPvmSt11align_val_t)                              \
    X(daPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

/* Every variant takes at most two more arguments, in registers, which are passed on unread. */
typedef void *new_operator(size_t size, uintptr_t, uintptr_t);
typedef void delete_operator(void *block, uintptr_t, uintptr_t);

/* The real operator may throw, so the thread's activity is not changed around it. */
static LP_ALWAYS_INLINE void *call_new(new_operator *real, size_t size, uintptr_t second, uintptr_t third) {
    if (lp_self.thread)
        lp_self.thread->last_allocation = 0;
    void *block = real(size, second, third);
    if (!block || !lp_heap_enter())
        return block;
    bool is_counted = lp_self.thread->last_allocation == (uintptr_t)block;
    lp_heap_leave_with(is_counted ? NULL : block, size);
    return lp_new_block(block, 0, size, "operator new");
}

static void call_delete(delete_operator *real, void *block, uintptr_t second, uintptr_t third) {
    bool entered = block && lp_heap_enter();
    if (entered)
        lp_heap_record_free(block, LP_RECORD_FREE);
    real(block, second, third);
    if (entered)
        lp_heap_leave();
}

struct functions {
    void *real; /* first, so that a redirection leads to the rest */
    void *next; /* the same, or a shortcut past its heap thunk */
};

#define DEFINE_NEW(name)                                                                                               \
    static struct functions name##_functions;                                                                          \
    static void *hook_##name(size_t size, uintptr_t second, uintptr_t third) {                                         \
        return call_new(name##_functions.next, size, second, third);                                                   \
    }
#define DEFINE_DELETE(name)                                                                                            \
    static struct functions name##_functions;                                                                          \
    static void hook_##name(void *block, uintptr_t second, uintptr_t third) {                                          \
        call_delete(name##_functions.next, block, second, third);                                                      \
    }
NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

DEFINE_DELETE(free_sized)
DEFINE_DELETE(free_aligned_sized)

#define DESCRIBE(name) {"_Z" #name, &name##_functions.real, hook_##name},
/* Each real one stays NULL unless the program uses the allocator's. */
static const struct lp_redirection OPERATORS[] = {
    NEW_OPERATORS(DESCRIBE) DELETE_OPERATORS(DESCRIBE){"free_sized", &free_sized_functions.real, hook_free_sized},
    {"free_aligned_sized", &free_aligned_sized_functions.real, hook_free_aligned_sized}};

static const struct link_map *allocator; /* NULL unless it has operators */

void lp_operators_redirect(const struct lp_module *module) {
    if (allocator && module->object != allocator)
        lp_imports_redirect(module, OPERATORS, LP_COUNT(OPERATORS));
}

void lp_operators_restore(const struct lp_module *module) {
    if (allocator)
        lp_imports_restore(module, OPERATORS, LP_COUNT(OPERATORS));
}

void lp_operators_start(void) {
    const struct link_map *candidate = lp_next.allocator;
    for (const struct lp_redirection *each = OPERATORS; each < OPERATORS + LP_COUNT(OPERATORS); each++) {
        void *real = lp_object_function(candidate, each->name);
        if (!real || lp_object_defining(lp_first_object(), each->name) != candidate)
            continue;
        struct functions *functions = (struct functions *)each->real;
        functions->real = functions->next = real;
        lp_shortcut_take(&functions->next);
        allocator = candidate;
    }
    if (allocator)
        lp_each_module(lp_operators_redirect);
}
