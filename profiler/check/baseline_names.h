/* Brings a baseline's names into line with a suite's. They differ only where a command has a secret: an older baseline
 * holds the secret itself, and tests that differ in nothing else share a name. Context: one thread. */
#pragma once

#include "profiler/check/baseline.h"

struct lp_name_findings {
    bool holds_secret;      /* a name in the file is not masked */
    bool is_ambiguous;      /* several entries fit one test, so its figures have chosen one */
    bool has_other_figures; /* a masked name's entry has other figures than the test, so it may be another test's */
};

/* Gives each entry the name of its test, and masks the names of the rest. pre: the suite is finished. */
struct lp_name_findings lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite);

/* For showing a name that matched no test. The caller frees it. */
char *lp_baseline_name_to_show(const char *name);
