/* What the gates say of a suite. Ownership: a verdict owns its lists and their text, and borrows what it was made from.
 * Context: one thread. */
#pragma once

#include "profiler/check/baseline.h"

typedef LP_VECTOR(char *) lp_texts;

/* In the order of the exit statuses. */
enum lp_outcome {
    LP_PASSED,
    LP_FAILED,
    LP_UNDECIDED
};

struct lp_culprit {
    char *what; /* as in "96 B in 3 blocks" */
    uint32_t stack;
    uint32_t frame; /* for a call, the entry of the zone that the stack called */
    uint64_t amount;
};

struct lp_offence {
    const char *gate; /* its option, without the dashes */
    const char *zone; /* or NULL */
    char *message;
    uint64_t amount, limit, baseline;
    bool has_baseline;
    LP_VECTOR(struct lp_culprit) culprits; /* the worst first */
};

struct lp_result {
    const struct lp_test *test;
    LP_VECTOR(struct lp_offence) offences;
    lp_texts doubts; /* why it cannot be judged */
    uint64_t leaked_bytes, leaked_blocks;
    bool is_new;
    bool has_inherited_doubt; /* the first of a zone's is its process's */
};

struct lp_verdict {
    /* Filled in by the caller. */
    struct lp_suite *suite; /* finished */
    struct lp_gates *gates;
    struct lp_baseline *baseline; /* its entries get the names of their tests */
    bool is_partial;              /* the other tests of the baseline run elsewhere */
    bool saves_baseline;          /* so the heap's figures are needed */
    struct lp_process program;    /* only how it ended */
    struct {
        void (*find)(void *context); /* resolves the frames; called before each use of a stack */
        void *context;
    } names;

    struct lp_sites sites;
    struct lp_map stack_of_source;
    LP_VECTOR(struct lp_result) results; /* by name */
    lp_texts doubts, notes;              /* about no one test */
    lp_texts missing_tests, judged_programs, other_programs;
};

void lp_verdict_reach(struct lp_verdict *verdict);
void lp_verdict_deinit(struct lp_verdict *verdict);

/* A text that is in the list already is not repeated. */
LP_PRINTF(2, 3) void lp_texts_add(lp_texts *texts, const char *format, ...);

static inline enum lp_outcome lp_result_outcome(const struct lp_result *result) {
    return result->offences.count ? LP_FAILED : result->doubts.count ? LP_UNDECIDED : LP_PASSED;
}

bool lp_verdict_program_failed(const struct lp_verdict *verdict);
bool lp_verdict_has_doubts(const struct lp_verdict *verdict);
size_t lp_verdict_count(const struct lp_verdict *verdict, enum lp_outcome outcome);
enum lp_outcome lp_verdict_outcome(const struct lp_verdict *verdict);

/* The steps of lp_verdict_reach(), for which the results are in the order of the suite's tests. */
void lp_find_offences(struct lp_verdict *verdict);
void lp_find_doubts(struct lp_verdict *verdict);

static inline struct lp_result *lp_result_of(const struct lp_verdict *verdict, uint32_t test) {
    return &verdict->results.items[test - 1];
}
