/* pprof's profile, gzipped. Context: one thread. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/breakdown/breakdown.h"
#include "profiler/export/metrics.h"

/* With LP_MEASURE_COUNT, each measure of stacks that the capture has is a type of sample.
 * pre: for zone time, the zone profile has kept its paths. */
void lp_export_pprof(struct lp_subject subject, const struct lp_breakdown *breakdown, enum lp_measure measure,
                     FILE *out);
