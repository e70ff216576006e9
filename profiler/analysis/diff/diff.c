#include "profiler/analysis/diff/diff.h"

#include "profiler/event/estimates.h"

static void set_lone_zones_apart(struct lp_diff *diff) {
    lp_pairings *zones = &diff->pairings[LP_LISTING_ZONES];
    size_t kept = 0;
    LP_VECTOR_EACH (zone, zones) {
        if (zone->sides[LP_BEFORE] && zone->sides[LP_AFTER])
            zones->items[kept++] = *zone;
        else if (lp_pairing_latest(*zone)->figures.of[LP_FIGURE_ZONE_CALLS] > 0)
            LP_VECTOR_PUSH(&diff->lone_zones, *zone);
    }
    zones->count = kept;
}

void lp_diff_init(struct lp_diff *diff, const struct lp_profile *before, const struct lp_profile *after) {
    *diff = (struct lp_diff){.profiles = {before, after}};
    lp_ledger_init(&diff->ledgers[LP_BEFORE], before, after->catalog);
    lp_ledger_init(&diff->ledgers[LP_AFTER], after, before->catalog);
    for (size_t i = 0; i < LP_LISTING_COUNT; i++)
        diff->pairings[i] =
            lp_pair_entries(&diff->ledgers[LP_BEFORE].listings[i], &diff->ledgers[LP_AFTER].listings[i]);
    set_lone_zones_apart(diff);
}

void lp_diff_deinit(struct lp_diff *diff) {
    LP_VECTOR_DEINIT(&diff->lone_zones);
    for (size_t i = 0; i < LP_LISTING_COUNT; i++)
        LP_VECTOR_DEINIT(&diff->pairings[i]);
    for (size_t side = 0; side < LP_SIDES; side++)
        lp_ledger_deinit(&diff->ledgers[side]);
}

bool lp_diff_has(const struct lp_diff *diff, enum lp_side side, enum lp_diff_section section) {
    const struct lp_profile *profile = diff->profiles[side];
    const struct lp_recording *recording = &profile->catalog->recording;
    if (section == LP_DIFF_HEAP)
        return lp_profile_has_heap(profile);
    if (section == LP_DIFF_CPU)
        return lp_profile_has_cpu(profile);
    bool has_processes = profile->processes.count > 1;
    return has_processes && (section == LP_DIFF_ZONES ? recording->records_zones : lp_recording_has_locks(recording));
}

/* Samples are taken for a Poisson process. If the true amount is T in both captures, one whose samples weigh w measures
 * it with a variance of T * w. The samples of a count weigh differently, so their variance has been added up. */
static double variance_of(const struct lp_diff *diff, enum lp_side side, enum lp_figure figure, double mean,
                          const struct lp_figures *figures) {
    const struct lp_profile *profile = diff->profiles[side];
    uint64_t interval = lp_profile_heap_interval(profile);
    if (figure == LP_FIGURE_ALLOCATIONS)
        return lp_variance_of_count(interval, figures->of[figure], figures->allocations_variance);
    if (figure == LP_FIGURE_PEAK_BYTES)
        return mean * (double)interval * lp_profile_peak_variance_factor(profile);
    if (figure <= LP_FIGURE_UNFREED_BYTES)
        return mean * (double)interval;
    bool is_of_cpu = figure == LP_FIGURE_CPU_SELF || figure == LP_FIGURE_CPU_TOTAL;
    return is_of_cpu ? mean * (double)diff->ledgers[side].sample_weight : 0;
}

static const struct lp_figures *figures_of(const struct lp_diff *diff, enum lp_side side,
                                           const struct lp_pairing *pairing) {
    static const struct lp_figures none;
    return !pairing ? &diff->ledgers[side].totals : pairing->sides[side] ? &pairing->sides[side]->figures : &none;
}

/* A profile has hundreds of rows, so two standard deviations would let several through. */
static struct lp_change change_of(const struct lp_diff *diff, enum lp_figure figure, const struct lp_pairing *pairing) {
    const double deviations = 3;
    const struct lp_figures *before = figures_of(diff, LP_BEFORE, pairing),
                            *after = figures_of(diff, LP_AFTER, pairing);
    struct lp_change change = {{before->of[figure], after->of[figure]}, .pairing = pairing};
    double mean = ((double)before->of[figure] + (double)after->of[figure]) / 2, size = (double)lp_change_size(&change);
    double variance =
        variance_of(diff, LP_BEFORE, figure, mean, before) + variance_of(diff, LP_AFTER, figure, mean, after);
    bool is_sampled = variance > 0 || figure == LP_FIGURE_CPU_SELF || figure == LP_FIGURE_CPU_TOTAL;
    change.is_noise = is_sampled && size * size <= deviations * deviations * variance;
    return change;
}

bool lp_diff_total(const struct lp_diff *diff, enum lp_figure figure, struct lp_change *ret) {
    *ret = change_of(diff, figure, NULL);
    return (figure != LP_FIGURE_ZONE_CALLS && figure != LP_FIGURE_ZONE_TIME) || diff->lone_zones.count == 0;
}

static int compare_changes(const void *a, const void *b) {
    const struct lp_change *first = a, *second = b;
    int order = LP_COMPARE(lp_change_size(second), lp_change_size(first));
    return order ? order : LP_COMPARE(first->pairing, second->pairing);
}

/* Returns how many were dropped. */
static size_t keep_largest(lp_change_list *list, size_t top) {
    LP_VECTOR_SORT(list, compare_changes);
    size_t dropped = list->count - LP_MIN(list->count, top);
    list->count -= dropped;
    return dropped;
}

void lp_changes_init(struct lp_changes *changes, const struct lp_diff *diff, enum lp_listing listing,
                     enum lp_figure figure, size_t top) {
    *changes = (struct lp_changes){0};
    LP_VECTOR_EACH (pairing, &diff->pairings[listing]) {
        struct lp_change change = change_of(diff, figure, pairing);
        lp_change_list *list = lp_change_is_growth(&change) ? &changes->grew : &changes->shrank;
        if (lp_change_size(&change) == 0)
            continue;
        if (change.is_noise)
            changes->within_noise++;
        else
            LP_VECTOR_PUSH(list, change);
    }
    changes->left_out = keep_largest(&changes->grew, top) + keep_largest(&changes->shrank, top);
}

void lp_changes_deinit(struct lp_changes *changes) {
    LP_VECTOR_DEINIT(&changes->grew);
    LP_VECTOR_DEINIT(&changes->shrank);
}
