/* What the text and the JSON of a diff share: which lists there are, and what they are called.
 * Ownership: every string is static. */
#pragma once

#include "base/units.h"
#include "profiler/report/diff_report.h"

struct lp_diff_name {
    const char *key, *title; /* in the JSON, and in the text */
};

struct lp_diff_measure {
    struct lp_diff_name name;
    enum lp_diff_section section;
    struct lp_shown (*show)(uint64_t value);
};

struct lp_diff_list {
    struct lp_diff_name name;
    enum lp_diff_section section; /* there is such a list for each of its measures */
};

extern const char *const lp_diff_side_names[LP_SIDES];
extern const struct lp_diff_name lp_diff_section_names[LP_DIFF_SECTION_COUNT];
extern const struct lp_diff_measure lp_diff_measures[LP_FIGURE_COUNT];
extern const struct lp_diff_list lp_diff_lists[LP_LISTING_COUNT];

/* Whether both captures have the figure. */
bool lp_diff_shows(const struct lp_diff *diff, enum lp_figure figure);

/* "new", "gone", or NULL for what both captures have. */
const char *lp_diff_mark(const struct lp_pairing *pairing);

/* The process whose command stands for the capture: the first that is selected, or 0. */
uint32_t lp_diff_first_process(const struct lp_profile *profile);
