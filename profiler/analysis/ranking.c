#include "profiler/analysis/ranking.h"

void lp_ranker_init(struct lp_ranker *ranker, const struct lp_profile *profile) {
    *ranker = (struct lp_ranker){profile, {profile->catalog}};
}

void lp_ranker_deinit(struct lp_ranker *ranker) {
    lp_sites_deinit(&ranker->sites);
    LP_VECTOR_DEINIT(&ranker->previous_of_site);
}

struct grouper {
    struct lp_ranker *ranker;
    enum lp_grouping grouping;
    enum lp_metric metric;
    lp_ranking rows;
    struct lp_map row_of_key;  /* plus one */
    struct lp_map line_values; /* of the lines within functions */
};

static uint64_t key_of(const struct lp_site *place, bool with_line) {
    return with_line ? lp_site_key(place) : lp_pair(place->callers.module, place->location->function);
}

static struct lp_row *row_of(struct grouper *grouper, const struct lp_site *place) {
    uint64_t key = key_of(place, grouper->grouping == LP_BY_SITE), index = lp_map_get(&grouper->row_of_key, key);
    if (!index) {
        enum lp_role role = lp_sites_role(&grouper->ranker->sites, place->location, place->callers.module);
        LP_VECTOR_PUSH(&grouper->rows, {*place->location, place->callers.module, role});
        lp_map_put(&grouper->row_of_key, key, index = grouper->rows.count);
    }
    return &grouper->rows.items[index - 1];
}

static uint64_t add_to_line(struct grouper *grouper, const struct lp_site *place, uint64_t value) {
    uint64_t key = key_of(place, true), sum = lp_map_get(&grouper->line_values, key) + value;
    if (sum > 0)
        lp_map_put(&grouper->line_values, key, sum);
    return sum;
}

/* `number` tells stacks apart, and is not 0. */
static void count_place(struct grouper *grouper, const struct lp_site *place, const struct lp_costs *costs,
                        size_t number) {
    struct lp_row *row = row_of(grouper, place);
    if (row->last_stack_counted == number)
        return; /* recursion */
    if (grouper->grouping == LP_BY_SITE)
        grouper->ranker->previous_of_site.items[number - 1] = row->last_stack_counted;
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

/* In a period, a stack may hold blocks and have allocated none. */
static bool is_of_heap(const struct lp_costs *costs) {
    return costs->of[LP_METRIC_ALLOCATIONS] || costs->of[LP_METRIC_PEAK_BYTES] ||
           costs->of[LP_METRIC_UNFREED_ALLOCATIONS];
}

static void count_stack(struct grouper *grouper, const struct lp_stack_costs *entry, size_t number) {
    struct lp_sites *sites = &grouper->ranker->sites;
    bool by_site = grouper->grouping == LP_BY_SITE;
    if (by_site ? !is_of_heap(&entry->costs) : entry->costs.of[grouper->metric] == 0)
        return;
    struct lp_site place =
        by_site ? lp_sites_find(sites, entry->stack) : lp_innermost_site(sites->catalog, entry->stack);
    for (; place.location; place = lp_calling_site(place)) {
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
    LP_VECTOR_EXTEND(&ranker->previous_of_site, ranker->profile->stacks.count);
    for (size_t i = 0; i < ranker->profile->stacks.count; i++)
        count_stack(&grouper, &ranker->profile->stacks.items[i], i + 1);
    lp_map_deinit(&grouper.row_of_key);
    lp_map_deinit(&grouper.line_values);

    LP_VECTOR_SORT(&grouper.rows, compare_rows);
    while (grouper.rows.count > 0 && grouper.rows.items[grouper.rows.count - 1].value == 0)
        grouper.rows.count--;
    return grouper.rows;
}

lp_call_paths lp_paths_of_site(struct lp_ranker *ranker, const struct lp_row *row, enum lp_metric metric) {
    lp_call_paths paths = {0};
    for (size_t number = row->last_stack_counted; number; number = ranker->previous_of_site.items[number - 1]) {
        const struct lp_stack_costs *entry = &ranker->profile->stacks.items[number - 1];
        if (entry->costs.of[metric] > 0)
            LP_VECTOR_PUSH(&paths, {lp_sites_find(&ranker->sites, entry->stack), entry->costs.of[metric], number - 1});
    }
    return paths;
}

void lp_add_costs_of_paths(const struct lp_ranker *ranker, const lp_call_paths *paths, struct lp_costs *sum) {
    LP_VECTOR_EACH (path, paths)
        for (size_t metric = 0; metric < LP_METRIC_COUNT; metric++)
            sum->of[metric] += ranker->profile->stacks.items[path->source].costs.of[metric];
}
