#include "agent/linux/patching/shortcuts.h"

#include "agent/agent.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"

static struct {
    void **function;
    void *entry;
} shortcuts[32];
static size_t shortcut_count;
static _Atomic bool are_in_use;

void lp_shortcut_take(void **function) {
    void *body = are_in_use ? lp_allocator_body(*function) : NULL;
    if (body && shortcut_count < LP_COUNT(shortcuts)) {
        shortcuts[shortcut_count].function = function;
        shortcuts[shortcut_count++].entry = *function;
        *function = body;
    }
}

void lp_shortcuts_begin(void) {
    /* The agent's own questions must not pass for the program's. */
    void *body = lp_allocator_body(lp_next.malloc_usable_size);
    if (body) {
        lp_allocators.usable_size_entry = lp_next.malloc_usable_size;
        lp_next.malloc_usable_size = body;
    }
    /* After an attach, the program's calls go straight to the library. */
    lp_agent.hooks_malloc = !lp_agent.image.is_attached;
    are_in_use = lp_agent.hooks_malloc;
    lp_shortcut_take((void **)&lp_next.malloc);
    lp_shortcut_take((void **)&lp_next.calloc);
    lp_shortcut_take((void **)&lp_next.realloc);
    lp_shortcut_take((void **)&lp_next.free);
}

/* In this order. Meanwhile an exported hook may call a thunk, which then leaves the call to it. */
bool lp_shortcuts_end(void) {
    if (!LP_LOAD_RELAXED(&are_in_use) || !atomic_exchange(&are_in_use, false))
        return false;
    for (size_t i = 0; i < shortcut_count; i++)
        __atomic_store_n(shortcuts[i].function, shortcuts[i].entry, __ATOMIC_RELAXED);
    __atomic_store_n(&lp_agent.hooks_malloc, false, __ATOMIC_SEQ_CST);
    return true;
}
