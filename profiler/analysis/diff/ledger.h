/* One capture's figures under names that another run or build can share: no address, pid or folder is part of one.
 * Ownership: a ledger owns its entries, and borrows their text from the profile's catalog, whose frames must be
 * resolved. Context: one thread. */
#pragma once

#include "profiler/analysis/profile.h"

enum lp_figure {
    LP_FIGURE_ALLOCATIONS,
    LP_FIGURE_ALLOCATED_BYTES,
    LP_FIGURE_PEAK_BYTES,
    LP_FIGURE_UNFREED_BYTES,
    LP_FIGURE_LEAKED_BYTES,
    LP_FIGURE_CPU_SELF,
    LP_FIGURE_CPU_TOTAL,
    LP_FIGURE_ZONE_CALLS,
    LP_FIGURE_ZONE_TIME,
    LP_FIGURE_LOCK_WAITS,
    LP_FIGURE_LOCK_TIME,
    LP_FIGURE_COUNT,
};

struct lp_figures {
    uint64_t of[LP_FIGURE_COUNT];
    uint64_t allocations_variance; /* in a sampled heap */
};

enum lp_listing {
    LP_LISTING_HEAP_FUNCTIONS,
    LP_LISTING_HEAP_SITES,
    LP_LISTING_CPU_FUNCTIONS,
    LP_LISTING_ZONES, /* all that were hooked, entered or not */
    LP_LISTING_LOCKS,
    LP_LISTING_LOCK_FUNCTIONS, /* those that waited */
    LP_LISTING_COUNT,
};

struct lp_ledger_entry {
    const char *name;
    const char *module, *file; /* paths; empty if unknown, and the second also if there are several */
    uint32_t line;             /* only for a site */
    enum lp_lock_kind kind;    /* only for a lock */
    bool shares_module;        /* the other capture has a module of that file name */
    bool shares_build;         /* and it is the same build, so lines and addresses mean the same in both */
    struct lp_figures figures;
    uint32_t last_stack_counted; /* so that recursion counts once */
};

typedef LP_VECTOR(struct lp_ledger_entry) lp_ledger_entries;

struct lp_ledger {
    lp_ledger_entries listings[LP_LISTING_COUNT];
    struct lp_figures totals; /* the zones' time is that inside any zone */
    uint64_t sample_weight;   /* the nanoseconds that a CPU sample stands for */
    struct lp_strings made_names;
};

/* `other` is the catalog of the capture that this one will be compared with. */
void lp_ledger_init(struct lp_ledger *ledger, const struct lp_profile *profile, const struct lp_catalog *other);
void lp_ledger_deinit(struct lp_ledger *ledger);
