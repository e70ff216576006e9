#include "profiler/analysis/callers.h"

/* Equal callers keep an order that does not depend on how the stacks were met. */
static int compare_callers(const void *a, const void *b) {
    const struct lp_caller *first = a, *second = b;
    if (first->amount != second->amount)
        return LP_COMPARE(second->amount, first->amount);
    const struct lp_location *one = first->site.location, *other = second->site.location;
    if (!one || !other)
        return !one - !other;
    return LP_COMPARE(lp_pair(one->function, one->line), lp_pair(other->function, other->line));
}

lp_callers lp_split_by_caller(struct lp_sites *sites, const lp_call_paths *paths) {
    lp_callers callers = {0};
    struct lp_map index_of_site = {0}; /* plus one */
    LP_VECTOR_EACH (path, paths) {
        struct lp_site site = lp_own_caller(sites, path->site);
        uint64_t key = lp_source_key(sites, &site) + lp_pair(site.location ? site.location->function : 0, 0);
        uint64_t index = lp_map_get(&index_of_site, key);
        if (!index) {
            LP_VECTOR_PUSH(&callers, {site});
            lp_map_put(&index_of_site, key, index = callers.count);
        }
        struct lp_caller *caller = &callers.items[index - 1];
        caller->amount += path->amount;
        LP_VECTOR_PUSH(&caller->paths, {site, path->amount, path->source});
    }
    lp_map_deinit(&index_of_site);
    LP_VECTOR_SORT(&callers, compare_callers);
    return callers;
}

void lp_callers_deinit(lp_callers *callers) {
    LP_VECTOR_EACH (caller, callers)
        LP_VECTOR_DEINIT(&caller->paths);
    LP_VECTOR_DEINIT(callers);
}

bool lp_follow_common_caller(struct lp_sites *sites, lp_call_paths *paths) {
    lp_callers callers = lp_split_by_caller(sites, paths);
    bool is_common = callers.count == 1 && callers.items->site.location;
    if (is_common) {
        lp_call_paths old = *paths;
        *paths = callers.items->paths;
        callers.items->paths = old;
    }
    lp_callers_deinit(&callers);
    return is_common;
}
