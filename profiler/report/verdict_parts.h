/* The pieces that the forms of a verdict share. Ownership: the caller frees every returned string.
 * Context: one thread. */
#pragma once

#include "profiler/report/verdict_report.h"

struct lp_detail {
    size_t culprits, frames; /* at most */
    const char *indent;
};

/* The line to blame. Its callers are the rest of the stack. */
struct lp_site lp_culprit_site(struct lp_sites *sites, const struct lp_culprit *culprit);

/* The offence's culprits with their stacks, as printable lines. */
char *lp_culprit_lines(struct lp_verdict *verdict, const struct lp_offence *offence, struct lp_detail detail);

/* As in "failed: 3 of 5 tests failed". */
char *lp_verdict_headline(const struct lp_verdict *verdict);

/* As in "the program ended with exit 3"; NULL if it did not fail. */
char *lp_program_failure_text(const struct lp_verdict *verdict);

/* What is neither an offence nor a doubt: new and missing tests, unused suppressions, and what was judged. */
void lp_verdict_remarks(const struct lp_verdict *verdict,
                        void (*say)(void *context, const char *label, const char *text), void *context);
