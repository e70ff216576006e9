/* The pieces that the forms of a verdict share. Ownership: the caller frees every returned string.
 * Context: one thread. */
#pragma once

#include "profiler/report/verdict_report.h"

/* Both accept a site without a location, and lend their text. */
const char *lp_site_function(const struct lp_verdict *verdict, struct lp_site site);
struct lp_source_path lp_site_path(struct lp_verdict *verdict, struct lp_site site);

/* The first few, and how many more there are. */
char *lp_list_text(const lp_texts *names);

/* As in "failed: 3 of 5 tests failed". */
char *lp_verdict_headline(const struct lp_verdict *verdict);

/* As in "the program ended with exit 3"; NULL if it did not fail. */
char *lp_program_failure_text(const struct lp_verdict *verdict);

/* What is neither an offence nor a doubt: new and missing tests, unused suppressions, and what was judged. */
void lp_verdict_remarks(const struct lp_verdict *verdict,
                        void (*say)(void *context, const char *label, const char *text), void *context);
