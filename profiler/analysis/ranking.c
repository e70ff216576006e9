#include "profiler/analysis/ranking.h"

#include <xxhash.h>

#include "base/memory.h"

void lp_ranker_init(struct lp_ranker *ranker, const struct lp_profile *profile) {
    *ranker = (struct lp_ranker){profile, lp_allocate(profile->catalog->locations.count, 1)};
}

void lp_ranker_deinit(struct lp_ranker *ranker) {
    free(ranker->roles);
}

/* A location of a stack, and the way on to its callers. */
struct place {
    const struct lp_location *location; /* NULL past the end */
    struct lp_stack_cursor callers;
    uint32_t callee; /* the name of the function that it called, or 0 */
};

static struct place next_place(struct place place) {
    place.callee = place.location ? place.location->function : 0;
    place.location = lp_stack_next(&place.callers);
    return place;
}

static struct place innermost_place(const struct lp_ranker *ranker, uint32_t stack) {
    return next_place((struct place){.callers = lp_stack_cursor(ranker->profile->catalog, stack)});
}

enum lp_role lp_ranker_role(struct lp_ranker *ranker, const struct lp_location *location, uint32_t module) {
    const struct lp_catalog *catalog = ranker->profile->catalog;
    uint8_t *role = &ranker->roles[location - catalog->locations.items];
    if (!*role && module == 0)
        *role = LP_ROLE_START_UP; /* a marker */
    if (!*role)
        *role =
            (uint8_t)lp_role_of(lp_catalog_text(catalog, location->function), lp_catalog_text(catalog, location->file),
                                lp_catalog_text(catalog, catalog->modules.items[module].path));
    return *role;
}

static enum lp_role role_of(struct lp_ranker *ranker, const struct place *place) {
    return lp_ranker_role(ranker, place->location, place->callers.module);
}

/* Stripped code just inside a wrapper is taken for a part of it. */
static bool is_inside_wrapper(struct lp_ranker *ranker, struct place place) {
    for (int steps = 0; steps < 2 && place.location && role_of(ranker, &place) == LP_ROLE_UNNAMED; steps++)
        place = next_place(place);
    return place.location && role_of(ranker, &place) == LP_ROLE_WRAPPER;
}

/* Where nothing but the standard library is behind an allocation, the site is in that. */
static struct place site_of(struct lp_ranker *ranker, uint32_t stack) {
    struct place innermost = innermost_place(ranker, stack), in_library = {0};
    for (struct place place = innermost; place.location; place = next_place(place)) {
        enum lp_role role = role_of(ranker, &place);
        if (role == LP_ROLE_START_UP)
            continue;
        if (role == LP_ROLE_STANDARD && !in_library.location)
            in_library = place;
        if (role != LP_ROLE_STANDARD && !is_inside_wrapper(ranker, place))
            return place;
    }
    return in_library.location ? in_library : innermost;
}

struct lp_site lp_ranker_site(struct lp_ranker *ranker, uint32_t stack) {
    struct place place = site_of(ranker, stack);
    return (struct lp_site){place.location, place.callers};
}

struct grouper {
    struct lp_ranker *ranker;
    enum lp_grouping grouping;
    enum lp_metric metric;
    lp_ranking rows;
    struct lp_map row_of_key;  /* plus one */
    struct lp_map line_values; /* of the lines within functions */
};

static uint64_t key_of(const struct place *place, bool with_line) {
    const struct lp_location *location = place->location;
    uint32_t parts[] = {place->callers.module, location->function, location->file, location->line};
    return XXH3_64bits(parts, with_line ? sizeof parts : 2 * sizeof *parts);
}

static struct lp_row *row_of(struct grouper *grouper, const struct place *place) {
    uint64_t key = key_of(place, grouper->grouping == LP_BY_SITE), index = lp_map_get(&grouper->row_of_key, key);
    if (!index) {
        LP_VECTOR_PUSH(&grouper->rows, {*place->location, place->callers.module, role_of(grouper->ranker, place)});
        lp_map_put(&grouper->row_of_key, key, index = grouper->rows.count);
    }
    return &grouper->rows.items[index - 1];
}

static uint64_t add_to_line(struct grouper *grouper, const struct place *place, uint64_t value) {
    uint64_t key = key_of(place, true), sum = lp_map_get(&grouper->line_values, key) + value;
    if (sum > 0)
        lp_map_put(&grouper->line_values, key, sum);
    return sum;
}

/* `number` tells stacks apart, and is not 0. */
static void count_place(struct grouper *grouper, const struct place *place, const struct lp_costs *costs,
                        size_t number) {
    struct lp_row *row = row_of(grouper, place);
    if (row->last_stack_counted == number)
        return; /* recursion */
    row->last_stack_counted = number;
    for (size_t metric = 0; metric < LP_METRIC_COUNT; metric++)
        row->costs.of[metric] += costs->of[metric];
    row->value = row->costs.of[grouper->metric];

    uint64_t value = costs->of[grouper->metric];
    if (grouper->grouping != LP_BY_SITE)
        value = add_to_line(grouper, place, value);
    if (value > row->heaviest) {
        row->heaviest = value;
        row->location = *place->location;
        row->via = place->callee;
        row->callers = place->callers;
    }
}

static void count_stack(struct grouper *grouper, const struct lp_stack_costs *entry, size_t number) {
    struct lp_ranker *ranker = grouper->ranker;
    bool by_site = grouper->grouping == LP_BY_SITE;
    if (entry->costs.of[by_site ? LP_METRIC_ALLOCATIONS : grouper->metric] == 0)
        return;
    struct place place = by_site ? site_of(ranker, entry->stack) : innermost_place(ranker, entry->stack);
    for (; place.location; place = next_place(place)) {
        count_place(grouper, &place, &entry->costs, number);
        if (grouper->grouping != LP_BY_CALLER)
            break;
    }
}

/* Equal rows keep an order that does not depend on how the stacks were met. */
static int compare_rows(const void *a, const void *b) {
    const struct lp_row *first = a, *second = b;
    if (first->value != second->value)
        return LP_COMPARE(second->value, first->value);
    return LP_COMPARE(lp_pair(first->location.function, first->location.line),
                      lp_pair(second->location.function, second->location.line));
}

lp_ranking lp_rank(struct lp_ranker *ranker, enum lp_grouping grouping, enum lp_metric metric) {
    struct grouper grouper = {ranker, grouping, metric};
    for (size_t i = 0; i < ranker->profile->stacks.count; i++)
        count_stack(&grouper, &ranker->profile->stacks.items[i], i + 1);
    lp_map_deinit(&grouper.row_of_key);
    lp_map_deinit(&grouper.line_values);

    LP_VECTOR_SORT(&grouper.rows, compare_rows);
    while (grouper.rows.count > 0 && grouper.rows.items[grouper.rows.count - 1].value == 0)
        grouper.rows.count--;
    return grouper.rows;
}
