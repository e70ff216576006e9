/* Folded stacks, as flame graph tools read them: "outer;inner;innermost VALUE", a line for each, in sorted order. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/profile.h"

/* pre: the profile's frames are resolved. */
void lp_export_folded(const struct lp_profile *profile, enum lp_metric metric, FILE *out);
