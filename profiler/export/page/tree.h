/* The stacks and zones that a page uses, as one tree of places, with the strings of those alone.
 * Ownership: a tree borrows the catalog. Context: one thread. */
#pragma once

#include "base/json.h"
#include "profiler/analysis/sites.h"

struct lp_page_place {
    struct lp_location location;
    uint32_t module;
    bool is_inlined;
    bool is_caller; /* of a site, as lp_own_caller() finds them */
};

struct lp_page_node {
    uint32_t parent, place;
    uint32_t site; /* the place that stands for it in a table; 0 unless it is a whole stack */
};

/* Number 0 of the places and of the nodes is none. A parent has a lower number. */
struct lp_page_tree {
    struct lp_sites sites;
    LP_VECTOR(struct lp_page_place) places;
    LP_VECTOR(struct lp_page_node) nodes;
    struct lp_map place_of_content, node_of_step, node_of_stack;
};

void lp_page_tree_init(struct lp_page_tree *tree, const struct lp_catalog *catalog);
void lp_page_tree_deinit(struct lp_page_tree *tree);

uint32_t lp_node_of_stack(struct lp_page_tree *tree, uint32_t stack);
uint32_t lp_node_of_zone(struct lp_page_tree *tree, uint32_t parent, uint32_t zone);

/* From sources.c: the lines around those of the places, by file, as far as the files are here. Adds their
 * paths to `embedded`. */
void lp_page_add_sources(const struct lp_page_tree *tree, struct json_object *files, struct lp_strings *embedded);
