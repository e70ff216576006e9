/* A suite's leaks as the gates and the baseline take them.
 * Ownership: a loss owns its signature. Context: one thread. */
#pragma once

#include "profiler/analysis/sites.h"
#include "profiler/check/blame.h"

/* The blocks that one stack has lost directly in one test, and all that only they lead to. */
struct lp_loss {
    uint32_t test, stack;
    char *signature;
    struct lp_blame blame;
};

/* Sorted by test, and then by signature. */
typedef LP_VECTOR(struct lp_loss) lp_losses;

/* The site's function, or its binary, by a name that another build will have too. The caller frees it. */
char *lp_stable_name(const struct lp_catalog *catalog, struct lp_site site);

/* What a leak is known by in another build: the functions from its site outwards, as in "new_node < parse < main".
 * The caller frees it. */
char *lp_leak_signature(struct lp_sites *sites, uint32_t stack);
