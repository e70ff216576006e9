#include "profiler/report/diff_parts.h"

const char *const lp_diff_side_names[LP_SIDES] = {"old", "new"};

const struct lp_diff_name lp_diff_section_names[LP_DIFF_SECTION_COUNT] = {
    {"heap", "Heap"}, {"cpu", "CPU"}, {"zones", "Zones"}, {"locks", "Locks"}};

const struct lp_diff_measure lp_diff_measures[LP_FIGURE_COUNT] = {
    [LP_FIGURE_ALLOCATIONS] = {{"allocations", "Allocations"}, LP_DIFF_HEAP, lp_show_count},
    [LP_FIGURE_ALLOCATED_BYTES] = {{"allocated_bytes", "Allocated bytes"}, LP_DIFF_HEAP, lp_show_bytes},
    [LP_FIGURE_PEAK_BYTES] = {{"peak_bytes", "Peak bytes"}, LP_DIFF_HEAP, lp_show_bytes},
    [LP_FIGURE_UNFREED_BYTES] = {{"unfreed_bytes", "Unfreed bytes"}, LP_DIFF_HEAP, lp_show_bytes},
    [LP_FIGURE_LEAKED_BYTES] = {{"leaked_bytes", "Leaked bytes"}, LP_DIFF_HEAP, lp_show_bytes},
    [LP_FIGURE_CPU_SELF] = {{"self_ns", "CPU self"}, LP_DIFF_CPU, lp_show_time},
    [LP_FIGURE_CPU_TOTAL] = {{"total_ns", "CPU total"}, LP_DIFF_CPU, lp_show_time},
    [LP_FIGURE_ZONE_CALLS] = {{"count", "Zone calls"}, LP_DIFF_ZONES, lp_show_count},
    [LP_FIGURE_ZONE_TIME] = {{"total_ns", "Zone time"}, LP_DIFF_ZONES, lp_show_time},
    [LP_FIGURE_LOCK_WAITS] = {{"contentions", "Lock waits"}, LP_DIFF_LOCKS, lp_show_count},
    [LP_FIGURE_LOCK_TIME] = {{"wait_ns", "Lock wait time"}, LP_DIFF_LOCKS, lp_show_time},
};

const struct lp_diff_list lp_diff_lists[LP_LISTING_COUNT] = {
    [LP_LISTING_HEAP_FUNCTIONS] = {{"by_function", "by function"}, LP_DIFF_HEAP},
    [LP_LISTING_HEAP_SITES] = {{"by_site", "by call site"}, LP_DIFF_HEAP},
    [LP_LISTING_CPU_FUNCTIONS] = {{"by_function", "by function"}, LP_DIFF_CPU},
    [LP_LISTING_ZONES] = {{"by_function", "by function"}, LP_DIFF_ZONES},
    [LP_LISTING_LOCKS] = {{"by_lock", "by lock"}, LP_DIFF_LOCKS},
    [LP_LISTING_LOCK_FUNCTIONS] = {{"by_function", "by waiting function"}, LP_DIFF_LOCKS},
};

bool lp_diff_shows(const struct lp_diff *diff, enum lp_figure figure) {
    return lp_diff_can_compare(diff, lp_diff_measures[figure].section) &&
           (figure != LP_FIGURE_LEAKED_BYTES || lp_diff_can_compare_leaks(diff));
}

const char *lp_diff_mark(const struct lp_pairing *pairing) {
    if (!pairing->sides[LP_BEFORE])
        return "new";
    return pairing->sides[LP_AFTER] ? NULL : "gone";
}

uint32_t lp_diff_first_process(const struct lp_profile *profile) {
    for (uint32_t id = 1; id < profile->processes.count; id++)
        if (profile->processes.items[id].is_selected)
            return id;
    return 0;
}
