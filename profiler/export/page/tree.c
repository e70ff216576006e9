#include "profiler/export/page/tree.h"

#include <xxhash.h>

#include "profiler/analysis/callers.h"

void lp_page_tree_init(struct lp_page_tree *tree, const struct lp_catalog *catalog) {
    *tree = (struct lp_page_tree){{catalog}};
    LP_VECTOR_EXTEND(&tree->places, 1);
    LP_VECTOR_EXTEND(&tree->nodes, 1);
}

void lp_page_tree_deinit(struct lp_page_tree *tree) {
    lp_sites_deinit(&tree->sites);
    LP_VECTOR_DEINIT(&tree->places);
    LP_VECTOR_DEINIT(&tree->nodes);
    lp_map_deinit(&tree->place_of_content);
    lp_map_deinit(&tree->node_of_step);
    lp_map_deinit(&tree->node_of_stack);
}

static uint32_t place_of(struct lp_page_tree *tree, struct lp_page_place place) {
    const uint32_t content[] = {place.location.function, place.location.file, place.location.line, place.module,
                                place.is_inlined};
    uint64_t key = XXH3_64bits(content, sizeof content), id = lp_map_get(&tree->place_of_content, key);
    if (!id) {
        lp_map_put(&tree->place_of_content, key, id = tree->places.count);
        LP_VECTOR_PUSH(&tree->places, place);
    }
    return (uint32_t)id;
}

static uint32_t child_of(struct lp_page_tree *tree, uint32_t parent, struct lp_page_place place) {
    uint32_t id = place_of(tree, place);
    uint64_t node = lp_map_get(&tree->node_of_step, lp_pair(parent, id));
    if (!node) {
        lp_map_put(&tree->node_of_step, lp_pair(parent, id), node = tree->nodes.count);
        LP_VECTOR_PUSH(&tree->nodes, {parent, id});
    }
    return (uint32_t)node;
}

static uint32_t add_frame(struct lp_page_tree *tree, uint32_t node, const struct lp_frame *frame) {
    const struct lp_location *locations = &tree->sites.catalog->locations.items[frame->first_location];
    for (uint32_t i = frame->location_count; i-- > 0;)
        node = child_of(tree, node, (struct lp_page_place){locations[i], frame->module, i + 1 < frame->location_count});
    return node;
}

static uint32_t add_stack(struct lp_page_tree *tree, uint32_t stack) {
    const struct lp_catalog *catalog = tree->sites.catalog;
    LP_VECTOR(uint32_t) unknown = {0};
    uint32_t node = 0;
    for (; stack && !(node = (uint32_t)lp_map_get(&tree->node_of_stack, stack));
         stack = catalog->stacks.items[stack].caller)
        LP_VECTOR_PUSH(&unknown, stack);
    while (unknown.count > 0) {
        stack = unknown.items[--unknown.count];
        if ((node = add_frame(tree, node, &catalog->frames.items[catalog->stacks.items[stack].frame])))
            lp_map_put(&tree->node_of_stack, stack, node);
    }
    LP_VECTOR_DEINIT(&unknown);
    return node;
}

static void mark_callers(struct lp_page_tree *tree, struct lp_site site) {
    for (int depth = 0; depth < LP_CALLER_DEPTH && (site = lp_own_caller(&tree->sites, site)).location; depth++) {
        uint32_t id = place_of(
            tree, (struct lp_page_place){*site.location, site.callers.module, lp_stack_is_inlined(&site.callers)});
        tree->places.items[id].is_caller = true;
    }
}

uint32_t lp_node_of_stack(struct lp_page_tree *tree, uint32_t stack) {
    stack = stack ? stack : LP_MARKER_TRUNCATED;
    uint32_t node = add_stack(tree, stack);
    if (node && !tree->nodes.items[node].site) {
        struct lp_site site = lp_sites_find(&tree->sites, stack);
        uint32_t place =
            site.location ? place_of(tree, (struct lp_page_place){*site.location, site.callers.module}) : 0;
        tree->nodes.items[node].site = place ? place : tree->nodes.items[node].place;
        mark_callers(tree, site);
    }
    return node;
}

uint32_t lp_node_of_zone(struct lp_page_tree *tree, uint32_t parent, uint32_t zone) {
    const struct lp_zone *entry = &tree->sites.catalog->zones.items[zone];
    struct lp_page_place place = {lp_zone_location(tree->sites.catalog, entry), entry->module};
    place.location.function = entry->name;
    return child_of(tree, parent, place);
}
