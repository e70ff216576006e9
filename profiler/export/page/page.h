/* The report as one HTML file. Ownership: a sheet borrows all that it points to. Context: one thread. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "profiler/analysis/breakdown/breakdown.h"
#include "profiler/export/metrics.h"

struct lp_sheet {
    struct lp_subject subject;
    const struct lp_breakdown *breakdown;
    const char *name;
    struct lp_strings *sources; /* gets the paths of the source files that are embedded; NULL to embed none */
};

/* Two sheets are compared: the old, and the new. pre: their zone profiles have kept their paths. */
void lp_export_page(const struct lp_sheet *sheets, size_t count, FILE *out);

/* For page.c, from data.c: what web/data.js describes. The caller releases it. */
struct json_object *lp_sheet_data(const struct lp_sheet *sheet);
