/* A verdict for people, for scripts, for a CI server, for a job's summary and for code scanning. Context: one thread.
 */
#pragma once

#include <stdio.h>

#include "profiler/check/verdict.h"

void lp_verdict_text(struct lp_verdict *verdict, FILE *out);
void lp_verdict_json(struct lp_verdict *verdict, FILE *out);
void lp_verdict_junit(struct lp_verdict *verdict, FILE *out);
void lp_verdict_markdown(struct lp_verdict *verdict, FILE *out);
void lp_verdict_sarif(struct lp_verdict *verdict, FILE *out);
