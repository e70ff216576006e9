/* Splits what a site has by the lines that called it.
 * Ownership: a split owns its lists, and borrows the catalog. Context: one thread. */
#pragma once

#include "profiler/analysis/sites.h"

enum {
    LP_CALLER_DEPTH = 3 /* how far a report follows a site's callers */
};

/* A stack, followed outwards as far as `site`. */
struct lp_call_path {
    struct lp_site site;
    uint64_t amount;
    size_t source; /* the caller's own index of what it stands for */
};

typedef LP_VECTOR(struct lp_call_path) lp_call_paths;

struct lp_caller {
    struct lp_site site; /* has no location for the stacks that end without another caller */
    uint64_t amount;
    lp_call_paths paths; /* followed as far as this caller */
};

typedef LP_VECTOR(struct lp_caller) lp_callers;

/* Groups the paths by lp_own_caller(), heaviest first. */
lp_callers lp_split_by_caller(struct lp_sites *sites, const lp_call_paths *paths);
void lp_callers_deinit(lp_callers *callers);

/* If all the paths have the same caller, moves them on to it and returns true. */
bool lp_follow_common_caller(struct lp_sites *sites, lp_call_paths *paths);
