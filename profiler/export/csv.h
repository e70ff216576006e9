/* One of the tables of `limpet report --json`, with all its rows, as CSV. Context: one thread. */
#pragma once

#include <stdio.h>

#include "profiler/export/metrics.h"

/* The table is the one that is ordered by the measure. pre: the capture does not lack that. */
void lp_export_csv(struct lp_subject subject, enum lp_measure measure, FILE *out);
