#include "agent/linux/patching/allocators.h"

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

struct import_search {
    struct lp_range allocator;
    bool has_found;
};

/* The hooked names are bound to the agent, and a lazy import that was never called is not bound at all. */
static void look_at_import(const struct lp_import *import, void *context) {
    static const char *const harmless[] = {"malloc_usable_size", "malloc_trim",        "malloc_stats",
                                           "malloc_info",        "malloc_stats_print", "nallocx"};
    struct import_search *search = context;
    if (!lp_range_has(search->allocator, *import->slot) || lp_object_symbol(lp_own_object(), import->name))
        return;
    for (size_t i = 0; i < LP_COUNT(harmless); i++)
        if (lp_names_match(import->name, harmless[i]))
            return;
    search->has_found |= strstr(import->name, "alloc") || strstr(import->name, "free") || strstr(import->name, "dup");
}

static void look_at_module(const struct lp_module *module, void *search) {
    if (module->object != lp_next.allocator)
        lp_object_each_import(module->object, look_at_import, search);
}

bool lp_malloc_is_bypassed(void) {
    struct lp_module allocator;
    if (lp_next.allocator == lp_next.libc || lp_malloc_is_patched() ||
        !lp_module_at((uintptr_t)lp_next.allocator->l_ld, &allocator))
        return false;
    struct import_search search = {allocator.range};
    lp_each_module_by_loader(look_at_module, &search);
    return search.has_found;
}
