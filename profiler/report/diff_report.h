/* A diff for people, as text, and for scripts, as JSON. Ownership: a report borrows all that it points to.
 * Context: one thread. */
#pragma once

#include "profiler/analysis/diff/diff.h"
#include "profiler/report/table.h"

struct lp_diff_report {
    const struct lp_diff *diff;
    const char *paths[LP_SIDES];
    struct lp_page page;
    size_t top; /* rows in each direction of each list */
};

void lp_diff_report_text(const struct lp_diff_report *report);
void lp_diff_report_json(const struct lp_diff_report *report);
