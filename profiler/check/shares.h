/* A test's figure, by the functions and the lines that it comes from.
 * Ownership: a list owns its lines, and borrows its names from the catalog. Context: one thread. */
#pragma once

#include "profiler/analysis/sites.h"
#include "profiler/check/suite.h"

struct lp_line_share {
    uint64_t amount;
    struct lp_stack_amount heaviest;
    lp_stack_amounts stacks;
};

struct lp_share {
    const char *function;
    uint64_t amount;
    LP_VECTOR(struct lp_line_share) lines;
};

typedef LP_VECTOR(struct lp_share) lp_shares;

/* The site's function. For stripped code it is the module's file name, since addresses differ between builds. */
const char *lp_share_name(const struct lp_catalog *catalog, struct lp_site site);

/* Functions and lines are both heaviest first. pre: the frames are resolved. */
lp_shares lp_shares_of(struct lp_sites *sites, const lp_stack_amounts *stacks);
void lp_shares_deinit(lp_shares *shares);
