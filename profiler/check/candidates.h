/* Which of a baseline's entries may be a test's: those that are most like it, of the ones that no other test is more
 * like. Ownership: the lists own their texts, but for the keys and names, which are the baseline's. Context: one
 * thread.
 */
#pragma once

#include "profiler/check/baseline_names.h"

/* That of a process. Those of its zones go with it. */
struct lp_entry {
    const char *key, *harness_name; /* the second may be NULL */
    char *stem, *masked_stem;       /* the key without a number such as #2 */
    uint64_t start_order;           /* or 0 */
    uint64_t figures[LP_HEAP_QUANTITIES];
    bool has_figures;
    size_t claims; /* how many tests it is a candidate for */
    bool is_spare; /* those tests have more candidates than they need */
};

typedef LP_VECTOR(struct lp_entry) lp_entries;

struct lp_claim {
    const struct lp_test *test;
    LP_VECTOR(struct lp_entry *) candidates;
    bool is_proven;           /* its one candidate is no other test's with the same masked name */
    bool was_named_otherwise; /* in its candidates, beyond secrets and folders */
    bool is_guess;            /* it may as well be a new test */
    bool reveals_secret;      /* a candidate's name has what the test's masks */
};

typedef LP_VECTOR(struct lp_claim) lp_claims;

/* A claim for each test that is a process. It has one candidate if its name, its order or its rank tells which. */
lp_claims lp_find_candidates(const struct lp_suite *suite, lp_entries *entries, enum lp_match_purpose purpose);
