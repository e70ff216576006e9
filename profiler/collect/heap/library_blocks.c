#include "profiler/collect/heap/library_blocks.h"

#include "base/text.h"
#include "profiler/collect/image.h"

static uint32_t innermost_module(const struct lp_catalog *catalog, uint32_t stack) {
    return catalog->frames.items[catalog->stacks.items[stack].frame].module;
}

static int compare_segments(const void *left, const void *right) {
    const struct lp_listed_block *a = left, *b = right;
    return LP_COMPARE(a->address - a->size, b->address - b->size);
}

/* oneTBB's containers get their memory through its own library. */
void lp_list_segments(struct lp_image *image) {
    static const char *const libraries[] = {"libtbb.so*", "libtbb_debug.so*", "libtbb-*.so*", NULL};
    const struct lp_catalog *catalog = image->collection->catalog;
    struct lp_leak_scan *scan = &image->scan;
    scan->segments.count = 0;
    LP_VECTOR_EACH (mapping, &image->space.mappings) {
        const char *path = lp_catalog_text(catalog, catalog->modules.items[mapping->module].path);
        if (!lp_glob_matches_any(libraries, lp_path_name(path)))
            continue;
        for (size_t i = 0; i < scan->live_count; i++)
            if (innermost_module(catalog, scan->blocks.items[i].stack) == mapping->module)
                LP_VECTOR_PUSH(&scan->segments, scan->blocks.items[i]);
    }
    LP_VECTOR_SORT(&scan->segments, compare_segments);
}

static bool passes_through(const struct lp_catalog *catalog, uint32_t stack, const struct lp_map *modules) {
    for (; stack; stack = catalog->stacks.items[stack].caller)
        if (lp_map_get(modules, innermost_module(catalog, stack)))
            return true;
    return false;
}

void lp_ignore_allocators_own_blocks(struct lp_image *image) {
    enum {
        PROGRAMS = 1,
        ALLOCATORS
    };
    struct lp_leak_scan *scan = &image->scan;
    struct lp_map libraries = {0}, owner_of_stack = {0};
    LP_VECTOR_EACH (mapping, &image->space.mappings)
        if (mapping->plan && mapping->plan->is_allocator_library)
            lp_map_put(&libraries, mapping->module, true);
    for (size_t i = 0; libraries.count > 0 && i < scan->live_count; i++) {
        struct lp_listed_block block = scan->blocks.items[i];
        uint64_t owner = lp_map_get(&owner_of_stack, block.stack);
        if (!owner) {
            owner = passes_through(image->collection->catalog, block.stack, &libraries) ? ALLOCATORS : PROGRAMS;
            lp_map_put(&owner_of_stack, block.stack, owner);
        }
        if (owner == ALLOCATORS)
            LP_VECTOR_PUSH(&scan->blocks, {.address = block.address});
    }
    lp_map_deinit(&libraries);
    lp_map_deinit(&owner_of_stack);
}
