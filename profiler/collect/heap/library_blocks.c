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

enum {
    CONTAINER_DEPTH = 8 /* frames, from an allocator of the program's up to the container */
};

static void add_inner_frames(const struct lp_catalog *catalog, uint32_t stack, struct lp_map *frames) {
    for (int depth = 0; stack && depth < CONTAINER_DEPTH; depth++, stack = catalog->stacks.items[stack].caller)
        if (innermost_module(catalog, stack))
            lp_map_put(frames, catalog->stacks.items[stack].frame, true);
}

/* Module by module, since only one is open at a time. */
static void find_container_frames(struct lp_image *image, struct lp_map *found) {
    static const char *const containers[] = {"tbb::detail::d?::concurrent_vector<*", "tbb::detail::d?::segment_table<*",
                                             NULL};
    const struct lp_catalog *catalog = image->collection->catalog;
    struct lp_map frames = {0};
    for (size_t i = 0; i < image->scan.live_count; i++)
        add_inner_frames(catalog, image->scan.blocks.items[i].stack, &frames);
    LP_VECTOR_EACH (mapping, &image->space.mappings) {
        LP_MAP_EACH (entry, &frames) {
            const struct lp_frame *frame = &catalog->frames.items[entry->key];
            if (frame->module == mapping->module && lp_frame_is_in(image, frame, containers))
                lp_map_put(found, entry->key, true);
        }
    }
    lp_map_deinit(&frames);
}

static bool has_inner_frame(const struct lp_catalog *catalog, uint32_t stack, const struct lp_map *frames) {
    for (int depth = 0; stack && depth < CONTAINER_DEPTH; depth++, stack = catalog->stacks.items[stack].caller)
        if (innermost_module(catalog, stack) && lp_map_get(frames, catalog->stacks.items[stack].frame))
            return true;
    return false;
}

/* oneTBB's containers get their memory through its own library by default, which shows even without symbols. */
void lp_list_segments(struct lp_image *image) {
    static const char *const names[] = {"libtbb.so*", "libtbb_debug.so*", "libtbb-*.so*", NULL};
    const struct lp_catalog *catalog = image->collection->catalog;
    struct lp_leak_scan *scan = &image->scan;
    struct lp_map libraries = {0}, container_frames = {0};
    scan->segments.count = 0;
    LP_VECTOR_EACH (mapping, &image->space.mappings) {
        const char *path = lp_catalog_text(catalog, catalog->modules.items[mapping->module].path);
        if (lp_glob_matches_any(names, lp_path_name(path)))
            lp_map_put(&libraries, mapping->module, true);
    }
    if (libraries.count == 0)
        return;
    find_container_frames(image, &container_frames);
    for (size_t i = 0; i < scan->live_count; i++) {
        uint32_t stack = scan->blocks.items[i].stack, module = innermost_module(catalog, stack);
        if ((module && lp_map_get(&libraries, module)) || has_inner_frame(catalog, stack, &container_frames))
            LP_VECTOR_PUSH(&scan->segments, scan->blocks.items[i]);
    }
    LP_VECTOR_SORT(&scan->segments, compare_segments);
    lp_map_deinit(&libraries);
    lp_map_deinit(&container_frames);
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
