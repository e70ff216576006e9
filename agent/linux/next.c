#include "agent/linux/next.h"

#include "agent/linux/dynamic.h"
#include "hooked_call.h"

struct lp_next lp_next;
struct lp_libc lp_libc;

/* The first definition, since the program may have a copy. */
static void find_single_threaded(void) {
    static const char name[] = "__libc_single_threaded";
    const char *variable = lp_object_function(lp_object_defining(lp_first_object(), name), name);
    if (variable)
        lp_single_threaded = variable;
}

const struct link_map *lp_next_object(const char *name) {
    return lp_object_defining((lp_next.is_late ? lp_first_object() : lp_own_object())->l_next, name);
}

void lp_next_resolve(void) {
    if (lp_next.is_resolved)
        return;
    lp_next.is_late = lp_agent_is_late();
    const struct link_map *libc = lp_libc_object(lp_first_object());

#define RESOLVE_NEXT(name) lp_next.name = lp_object_function(lp_next_object(#name), #name);
#define RESOLVE_IN_LIBC(name) lp_libc.name = lp_object_function(libc, #name);
    LP_HOOKED_FUNCTIONS(RESOLVE_NEXT)
    RESOLVE_NEXT(sigset)
    LP_LIBC_FUNCTIONS(RESOLVE_IN_LIBC)
    lp_next.sanitizer = lp_object_defining(lp_first_object(), "__sanitizer_get_allocated_size");
    lp_next.libc = libc;
    lp_next.allocator = lp_next_object("malloc");
    find_single_threaded();
    lp_next.is_resolved = true;
}

void lp_libc_bypass(uintptr_t patched, uintptr_t body) {
    for (uintptr_t *function = (uintptr_t *)&lp_libc; function < (uintptr_t *)(&lp_libc + 1); function++)
        if (lp_is_patch_of(*function, patched))
            *function = body;
}
