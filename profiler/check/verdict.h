/* What the gates say of a suite. Ownership: a verdict owns its lists and their text, and borrows what it was made from.
 * Context: one thread. */
#pragma once

#include "profiler/analysis/callers.h"
#include "profiler/check/baseline.h"
#include "profiler/check/repository.h"

typedef LP_VECTOR(char *) lp_texts;

/* In the order of the exit statuses. */
enum lp_outcome {
    LP_PASSED,
    LP_FAILED,
    LP_UNDECIDED
};

struct lp_culprit {
    uint32_t stack; /* the heaviest */
    uint32_t frame; /* for a call, the entry of the zone that the stack called */
    struct lp_blame blame;
    lp_stack_amounts stacks; /* that add up to the amount; or none, if `stack` has it all */
    bool is_minor;           /* others explain the offence */
};

struct lp_offence {
    enum lp_gate_kind gate;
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

/* What one line has to answer for in one test. */
struct lp_finding {
    const struct lp_result *result;
    const struct lp_offence *offence;
    struct lp_blame blame;
};

/* The same in all tests, for one gate. */
struct lp_effect {
    enum lp_gate_kind gate;
    const char *zone; /* or NULL */
    struct lp_blame blame;
    LP_VECTOR(struct lp_finding) findings; /* the worst first */
    lp_call_paths paths;                   /* at the line */
};

struct lp_cause {
    struct lp_site site;
    LP_VECTOR(struct lp_effect) effects;     /* by gate */
    LP_VECTOR(const struct lp_test *) tests; /* by name */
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
    lp_losses losses;                    /* by test; without those that are suppressed */
    LP_VECTOR(struct lp_result) results; /* by name */
    LP_VECTOR(struct lp_cause) causes;   /* that of the most tests first */
    struct lp_repository repository;
    lp_texts doubts, notes; /* about no one test */
    bool has_urgent_note;   /* one that even a quiet check prints */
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

/* The line to blame. Its callers are the rest of the stack. */
struct lp_site lp_culprit_site(struct lp_sites *sites, const struct lp_culprit *culprit);
void lp_add_culprit_paths(struct lp_sites *sites, const struct lp_culprit *culprit, lp_call_paths *paths);

/* An offence that has no limit but zero or the known leaks, or a part of it. The caller frees it. */
char *lp_offence_text(const struct lp_offence *offence, const struct lp_blame *blame);

/* The steps of lp_verdict_reach(), for which the results are in the order of the suite's tests. */
void lp_judge_leaks(struct lp_verdict *verdict);
void lp_find_offences(struct lp_verdict *verdict);
void lp_find_doubts(struct lp_verdict *verdict);

/* The last step, once the results are in their own order. */
void lp_find_causes(struct lp_verdict *verdict);
void lp_cause_deinit(struct lp_cause *cause);

static inline void lp_verdict_need_names(const struct lp_verdict *verdict) {
    verdict->names.find(verdict->names.context);
}

/* An unrolled loop gives one line many stacks. The first that is asked about stands for all that read the same. */
uint32_t lp_stack_in_source(struct lp_verdict *verdict, uint32_t stack);

static inline struct lp_result *lp_result_of(const struct lp_verdict *verdict, uint32_t test) {
    return &verdict->results.items[test - 1];
}
