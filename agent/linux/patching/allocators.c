#include "agent/linux/patching/allocators.h"

#include "agent/agent.h"
#include "agent/bundle.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/shortcuts.h"

struct lp_allocators lp_allocators;

static void add_library(struct lp_range range) {
    size_t index = 0;
    while (index < lp_allocators.library_count && lp_allocators.libraries[index].end)
        index++;
    if (index == LP_ALLOCATOR_LIBRARIES_MAX)
        return;
    /* The end comes last, since another thread may be reading. */
    lp_allocators.libraries[index].start = range.start;
    __atomic_store_n(&lp_allocators.libraries[index].end, range.end, __ATOMIC_RELEASE);
    if (index == lp_allocators.library_count)
        lp_allocators.library_count++;
}

static uint16_t flags_of(const uint8_t *thunk) {
    return ((const struct lp_hook_label *)thunk)[-1].flags;
}

static void find_usable_size_functions(struct lp_mapped_bundle *mapped) {
    const struct lp_bundle *bundle = (const struct lp_bundle *)mapped->range.start;
    LP_EACH_PATCH (patch, bundle) {
        const uint8_t *thunk = lp_patch_thunk(bundle, patch);
        uint16_t flags = flags_of(thunk);
        if (!(flags & LP_HOOK_HAS_HEAP_THUNK))
            continue;
        const uint8_t *body = thunk + (flags & LP_HOOK_SKIPS_CALL ? LP_THUNK_SIZE : 2 * LP_THUNK_SIZE);
        struct lp_heap_role role = ((const struct lp_heap_role *)body)[-1];
        if (role.action == LP_HEAP_TELLS_SIZE)
            mapped->usable_size_functions[role.allocator] = (uintptr_t)body;
    }
}

void *lp_allocator_body(const void *function) {
    struct lp_module module;
    const struct lp_mapped_bundle *mapped;
    for (size_t i = 0; lp_module_at((uintptr_t)function, &module) && (mapped = lp_bundle_number(i)); i++) {
        const struct lp_bundle *bundle = (const struct lp_bundle *)mapped->range.start;
        if (mapped->state != LP_BUNDLE_APPLIED || mapped->module_start != module.range.start)
            continue;
        LP_EACH_PATCH (patch, bundle) {
            uint8_t *thunk = lp_patch_thunk(bundle, patch);
            if (lp_is_patch_of((uintptr_t)function, module.object->l_addr + patch->address) &&
                !lp_patch_is_in_padding(bundle, patch) && flags_of(thunk) & LP_HOOK_SKIPS_CALL)
                return thunk + LP_THUNK_SIZE;
        }
    }
    return NULL;
}

const char *lp_allocator_function_name(uintptr_t body) {
    bool follows_thunk = ((const struct lp_heap_role *)body)[-1].follows_thunk;
    const char *name = (const char *)body - LP_THUNK_SIZE * (1 + follows_thunk) - sizeof(struct lp_hook_label) - 1;
    while (name[-1])
        name--;
    return name;
}

void lp_allocators_add(const struct lp_module *module, struct lp_mapped_bundle *mapped) {
    const struct lp_bundle *bundle = (const struct lp_bundle *)mapped->range.start;
    struct lp_module loader;
    if (!lp_allocators.loader.end && lp_module_at(_r_debug.r_ldbase, &loader))
        lp_allocators.loader = loader.range;
    find_usable_size_functions(mapped);
    if (bundle->flags & LP_BUNDLE_IS_ALLOCATOR_LIBRARY)
        add_library(module->range);
    if (bundle->flags & LP_BUNDLE_COVERS_MALLOC && module->object == lp_next.allocator) {
        lp_allocators.patched_malloc = module->range;
        lp_shortcuts_begin();
    }
}

void lp_allocators_remove(uintptr_t module_start) {
    for (size_t i = 0; i < lp_allocators.library_count; i++)
        if (lp_allocators.libraries[i].start == module_start)
            lp_allocators.libraries[i].end = 0;
    if (lp_allocators.patched_malloc.start == module_start) {
        lp_shortcuts_end();
        lp_allocators.patched_malloc.end = module_start;
    }
}

void lp_allocators_forget_unloaded(void) {
    struct lp_module module;
    for (size_t i = 0; i < lp_allocators.library_count; i++)
        if (!lp_module_at(lp_allocators.libraries[i].start, &module))
            lp_allocators.libraries[i].end = 0;
}

/* Imports of an unknown allocator's own functions. A lazy one is bound only once it is called. They are noted as each
 * module is loaded, since a process that ends must not wait for the loader's lock: after a fork, nobody may be left to
 * release that. */
static struct {
    struct lp_range allocator;
    _Atomic bool is_called;
    _Atomic size_t count;
    const uintptr_t *slots[256];
} own_imports;

static bool may_allocate_or_free(const char *name) {
    static const char *const harmless[] = {"malloc_usable_size", "malloc_trim",        "malloc_stats",
                                           "malloc_info",        "malloc_stats_print", "nallocx"};
    for (size_t i = 0; i < LP_COUNT(harmless); i++)
        if (lp_names_match(name, harmless[i]))
            return false;
    return strstr(name, "alloc") || strstr(name, "free") || strstr(name, "dup");
}

static void watch_import(const struct lp_import *import, void *module) {
    bool is_bound = lp_range_has(own_imports.allocator, *import->slot);
    bool is_lazy = import->may_be_unbound && lp_range_has(((const struct lp_module *)module)->range, *import->slot);
    if (!(is_bound || is_lazy) || !may_allocate_or_free(import->name) ||
        !lp_object_symbol(lp_next.allocator, import->name) || lp_object_symbol(lp_own_object(), import->name))
        return;
    for (size_t i = 0; !is_bound && i < own_imports.count; i++)
        if (own_imports.slots[i] == import->slot)
            return;
    if (is_bound || own_imports.count == LP_COUNT(own_imports.slots)) {
        own_imports.is_called = true;
        return;
    }
    own_imports.slots[own_imports.count] = import->slot;
    own_imports.count++;
}

static bool has_unknown_malloc(void) {
    return lp_agent.settings.records_heap && lp_next.allocator != lp_next.libc && !lp_malloc_is_patched();
}

static void watch_imports(const struct lp_module *module) {
    if (module->object != lp_next.allocator)
        lp_object_each_import(module->object, watch_import, (void *)module);
}

void lp_watch_for_bypass(const struct lp_module *newcomer) {
    struct lp_module allocator;
    if (!has_unknown_malloc() || !lp_module_at((uintptr_t)lp_next.allocator->l_ld, &allocator))
        return;
    own_imports.allocator = allocator.range;
    if (newcomer)
        watch_imports(newcomer);
    else
        lp_each_module(watch_imports);
}

bool lp_malloc_is_bypassed(void) {
    for (size_t i = 0; i < own_imports.count; i++) {
        const uintptr_t *slot = own_imports.slots[i]; /* its module may be gone */
        if (lp_os_can_read((uintptr_t)slot) && lp_range_has(own_imports.allocator, *slot))
            own_imports.is_called = true;
    }
    return own_imports.is_called && has_unknown_malloc();
}
