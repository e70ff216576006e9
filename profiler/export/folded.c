#include "profiler/export/folded.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Stacks that differ only in their lines share a line of output, so they are merged into a tree of names first. */
struct node {
    const char *name;
    uint32_t parent, first_child, next_sibling;
    uint64_t value;
};

struct name_tree {
    const struct lp_catalog *catalog;
    LP_VECTOR(struct node) nodes; /* the first is the root */
    struct lp_map child_of;       /* by parent and function */
    char **names;                 /* by string, as they are written */
    LP_VECTOR(uint32_t) path;
};

static const char *name_of(struct name_tree *tree, uint32_t function) {
    if (!tree->names[function]) {
        char *name = tree->names[function] = lp_text_printable(lp_catalog_text(tree->catalog, function));
        while ((name = strchr(name, ';')))
            *name = ','; /* as in Rust's [u8; 4] */
    }
    return tree->names[function];
}

static uint32_t child_named(struct name_tree *tree, uint32_t parent, uint32_t function) {
    uint32_t child = (uint32_t)lp_map_get(&tree->child_of, lp_pair(parent, function));
    if (!child) {
        child = (uint32_t)tree->nodes.count;
        LP_VECTOR_PUSH(&tree->nodes, {name_of(tree, function), parent});
        lp_map_put(&tree->child_of, lp_pair(parent, function), child);
    }
    return child;
}

/* Adds `tree->path`, which runs from the innermost name out. */
static void add_path(struct name_tree *tree, uint64_t value) {
    uint32_t node = 0;
    for (; tree->path.count > 0; tree->path.count--)
        node = child_named(tree, node, tree->path.items[tree->path.count - 1]);
    tree->nodes.items[node].value += value;
}

static void add_stack(struct name_tree *tree, uint32_t stack, uint64_t value) {
    struct lp_stack_cursor cursor = lp_stack_cursor(tree->catalog, stack ? stack : LP_MARKER_TRUNCATED);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));)
        LP_VECTOR_PUSH(&tree->path, location->function);
    add_path(tree, value);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(struct node *const *)a)->name, (*(struct node *const *)b)->name);
}

static void link_children_in_order(struct name_tree *tree) {
    LP_VECTOR(struct node *) sorted = {0};
    for (size_t i = 1; i < tree->nodes.count; i++)
        LP_VECTOR_PUSH(&sorted, &tree->nodes.items[i]);
    LP_VECTOR_SORT(&sorted, compare_names);
    for (size_t i = sorted.count; i > 0; i--) {
        struct node *node = sorted.items[i - 1], *parent = &tree->nodes.items[node->parent];
        node->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)(node - tree->nodes.items);
    }
    LP_VECTOR_DEINIT(&sorted);
}

static void print_line(struct name_tree *tree, uint32_t last, FILE *out) {
    tree->path.count = 0;
    for (uint32_t node = last; node; node = tree->nodes.items[node].parent)
        LP_VECTOR_PUSH(&tree->path, node);
    for (size_t i = tree->path.count; i > 0; i--) {
        fputs(tree->nodes.items[tree->path.items[i - 1]].name, out);
        fputc(i > 1 ? ';' : ' ', out);
    }
    fprintf(out, "%" PRIu64 "\n", tree->nodes.items[last].value);
}

/* The node after this one, depth first; 0 at the end. */
static uint32_t next_node(const struct node *nodes, uint32_t node) {
    if (nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

static struct name_tree new_tree(const struct lp_catalog *catalog) {
    struct name_tree tree = {.catalog = catalog,
                             .names = (char **)lp_allocate(lp_strings_count(&catalog->strings), sizeof(char *))};
    LP_VECTOR_PUSH(&tree.nodes, {0});
    return tree;
}

static void print_and_release(struct name_tree tree, FILE *out) {
    link_children_in_order(&tree);
    for (uint32_t node = 0; (node = next_node(tree.nodes.items, node));)
        if (tree.nodes.items[node].value > 0)
            print_line(&tree, node, out);

    for (size_t i = 0; i < lp_strings_count(&tree.catalog->strings); i++)
        free(tree.names[i]);
    free((void *)tree.names);
    LP_VECTOR_DEINIT(&tree.nodes);
    LP_VECTOR_DEINIT(&tree.path);
    lp_map_deinit(&tree.child_of);
}

void lp_export_folded(const struct lp_profile *profile, enum lp_metric metric, FILE *out) {
    struct name_tree tree = new_tree(profile->catalog);
    LP_VECTOR_EACH (entry, &profile->stacks)
        if (entry->costs.of[metric] > 0)
            add_stack(&tree, entry->stack, entry->costs.of[metric]);
    print_and_release(tree, out);
}

void lp_export_folded_zones(const struct lp_profile *profile, FILE *out) {
    struct name_tree tree = new_tree(profile->catalog);
    const struct lp_zone_path *paths = profile->zones.paths.items;
    uint32_t *nodes = lp_allocate(profile->zones.paths.count, sizeof *nodes);
    for (size_t i = 1; i < profile->zones.paths.count; i++) {
        nodes[i] = child_named(&tree, nodes[paths[i].outer], profile->catalog->zones.items[paths[i].zone].name);
        tree.nodes.items[nodes[i]].value += paths[i].self;
    }
    free(nodes);
    print_and_release(tree, out);
}

void lp_export_folded_waits(const struct lp_profile *profile, FILE *out) {
    struct name_tree tree = new_tree(profile->catalog);
    LP_VECTOR_EACH (wait, &profile->zones.waits) {
        LP_VECTOR_PUSH(&tree.path, profile->catalog->zones.items[wait->zone].name);
        add_stack(&tree, wait->stack, wait->time);
    }
    print_and_release(tree, out);
}
