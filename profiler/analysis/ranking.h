/* Groups a profile's stacks by place in the source, heaviest first.
 * Ownership: a ranker borrows its profile, whose frames must be resolved. Context: one thread. */
#pragma once

#include "profiler/analysis/callers.h"
#include "profiler/analysis/profile.h"

enum lp_grouping {
    LP_BY_SITE,     /* the line that asked for the memory, seen through wrappers and the standard library */
    LP_BY_FUNCTION, /* the innermost function */
    LP_BY_CALLER,   /* every function on the stack, once */
};

struct lp_row {
    struct lp_location location; /* for a function, its heaviest line */
    uint32_t module;
    enum lp_role role;
    uint32_t via; /* for a site, the name of the function that it called to allocate, or 0 */
    struct lp_costs costs;
    uint64_t value;                 /* of the metric that was ranked by */
    uint64_t heaviest;              /* the value of the line or the stack that stands for the row */
    struct lp_stack_cursor callers; /* for a site, those of its heaviest stack */
    size_t last_stack_counted;
};

typedef LP_VECTOR(struct lp_row) lp_ranking;

struct lp_ranker {
    const struct lp_profile *profile;
    struct lp_sites sites;
    LP_VECTOR(size_t) previous_of_site; /* for each of the profile's stacks, the last with the same site, plus one */
};

void lp_ranker_init(struct lp_ranker *ranker, const struct lp_profile *profile);
void lp_ranker_deinit(struct lp_ranker *ranker);

/* The rows whose value is not zero. The caller releases them with LP_VECTOR_DEINIT. */
lp_ranking lp_rank(struct lp_ranker *ranker, enum lp_grouping grouping, enum lp_metric metric);

/* The stacks of a row of LP_BY_SITE that have some of the metric. The caller releases them with LP_VECTOR_DEINIT. */
lp_call_paths lp_paths_of_site(struct lp_ranker *ranker, const struct lp_row *row, enum lp_metric metric);

/* For paths that come from there. */
void lp_add_costs_of_paths(const struct lp_ranker *ranker, const lp_call_paths *paths, struct lp_costs *sum);
