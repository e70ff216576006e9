/* Finds each test's entry in a baseline, and gives the entry the test's name. Context: one thread. */
#pragma once

#include "profiler/check/baseline.h"

enum lp_match_purpose {
    LP_MATCH_TO_JUDGE_SUITE,
    LP_MATCH_TO_JUDGE_PART, /* the baseline's other tests run elsewhere */
    /* A wrong match would lose another test's entry, so it takes more proof. The other entries keep their secrets: once
     * masked, a name may no longer match its test. */
    LP_MATCH_TO_REPLACE
};

/* Also lists the baseline's candidates, former names and guesses. Returns whether a name held a secret.
 * pre: the suite is finished. */
bool lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite, enum lp_match_purpose purpose);
