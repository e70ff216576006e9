/* What grew and shrank between two profiles.
 * Ownership: a diff borrows its profiles, whose frames must be resolved. Context: one thread. */
#pragma once

#include "profiler/analysis/diff/pairing.h"

enum lp_diff_section {
    LP_DIFF_HEAP,
    LP_DIFF_CPU,
    LP_DIFF_ZONES,
    LP_DIFF_LOCKS,
    LP_DIFF_SECTION_COUNT,
};

struct lp_diff {
    const struct lp_profile *profiles[LP_SIDES];
    struct lp_ledger ledgers[LP_SIDES];
    lp_pairings pairings[LP_LISTING_COUNT];
    lp_pairings lone_zones; /* entered in one capture and not hooked in the other, where their figures are unknown */
};

void lp_diff_init(struct lp_diff *diff, const struct lp_profile *before, const struct lp_profile *after);
void lp_diff_deinit(struct lp_diff *diff);

bool lp_diff_has(const struct lp_diff *diff, enum lp_side side, enum lp_diff_section section);

/* The figures of a section mean something only if this holds. */
static inline bool lp_diff_can_compare(const struct lp_diff *diff, enum lp_diff_section section) {
    return lp_diff_has(diff, LP_BEFORE, section) && lp_diff_has(diff, LP_AFTER, section);
}

/* Leaked bytes are of the heap, but mean something only if this holds too. */
static inline bool lp_diff_can_compare_leaks(const struct lp_diff *diff) {
    return lp_profile_has_all_leaks(diff->profiles[LP_BEFORE]) && lp_profile_has_all_leaks(diff->profiles[LP_AFTER]);
}

static inline bool lp_diff_estimates(const struct lp_diff *diff, enum lp_side side, enum lp_figure figure) {
    return figure <= LP_FIGURE_UNFREED_BYTES && lp_profile_heap_interval(diff->profiles[side]);
}

struct lp_change {
    uint64_t values[LP_SIDES];
    bool is_noise;                    /* sampling alone could explain it */
    const struct lp_pairing *pairing; /* NULL for a total */
};

static inline bool lp_change_is_growth(const struct lp_change *change) {
    return change->values[LP_AFTER] > change->values[LP_BEFORE];
}

static inline uint64_t lp_change_size(const struct lp_change *change) {
    uint64_t before = change->values[LP_BEFORE], after = change->values[LP_AFTER];
    return after > before ? after - before : before - after;
}

/* Without a sign. pre: the value before is not 0. */
static inline double lp_change_percent(const struct lp_change *change) {
    return 100.0 * (double)lp_change_size(change) / (double)change->values[LP_BEFORE];
}

/* False if the two totals are of different zones, so that their difference means nothing. */
bool lp_diff_total(const struct lp_diff *diff, enum lp_figure figure, struct lp_change *ret);

typedef LP_VECTOR(struct lp_change) lp_change_list;

struct lp_changes {
    lp_change_list grew, shrank; /* the largest first */
    size_t left_out;             /* beyond the top */
    size_t within_noise;         /* neither listed nor counted above */
};

/* At most `top` in each direction. The result borrows from the diff. */
void lp_changes_init(struct lp_changes *changes, const struct lp_diff *diff, enum lp_listing listing,
                     enum lp_figure figure, size_t top);
void lp_changes_deinit(struct lp_changes *changes);
