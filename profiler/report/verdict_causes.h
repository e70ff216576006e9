/* The lines that are to blame, as text for people. Ownership: the caller frees every returned string.
 * Context: one thread. */
#pragma once

#include "profiler/check/verdict.h"

/* As in "src/words.c:7", or else the binary's name. It is empty if the function's name says as much. */
char *lp_source_text(struct lp_verdict *verdict, struct lp_site site);

/* Its name, and the harness's name for it if that says more. */
char *lp_test_label(const struct lp_test *test);

/* A test's label, or "11 tests". */
char *lp_cause_subject(const struct lp_cause *cause);

char *lp_cause_function(const struct lp_verdict *verdict, const struct lp_cause *cause);

/* What the cause does to one test, without the test's name. */
char *lp_finding_text(const struct lp_finding *finding);

/* How many causes in all are shown in full. Each later one is shown briefly, and only if it fails a further test. */
enum {
    LP_DETAILED_CAUSES = 20
};

/* Calls `show` for the causes that a reader gets, up to `most`, and returns how many it has left out. */
size_t lp_show_causes(struct lp_verdict *verdict, size_t most,
                      void (*show)(void *context, const struct lp_cause *cause, bool is_brief), void *context);

/* The rest are printable lines, each of which starts with `indent`. */

/* The tests and the callers of a cause. */
char *lp_cause_lines(struct lp_verdict *verdict, const struct lp_cause *cause, bool is_brief, const char *indent);

/* The first culprits of one offence, with their stacks. */
char *lp_culprit_lines(struct lp_verdict *verdict, const struct lp_offence *offence, const char *indent);
