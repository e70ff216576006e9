/* Brings a baseline's names into line with a suite's. They differ only where a command has a secret: an older baseline
 * holds the secret itself, and tests that differ in nothing else share a name. Context: one thread. */
#pragma once

#include "profiler/check/baseline.h"

/* For the entries of tests that have not run. A name does not show where an argument ends, so once it is masked, it may
 * no longer match its test. */
enum lp_other_names {
    LP_MASK_OTHER_NAMES,
    LP_KEEP_OTHER_NAMES
};

/* Gives each entry the name of its test, and lists the baseline's candidates. Returns
 * whether a name held a secret. pre: the suite is finished. */
bool lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite, enum lp_other_names others);

/* For showing a name that matched no test. The caller frees it. */
char *lp_baseline_name_to_show(const char *name);
