/* Folded stacks, as flame graph tools read them: "outer;inner;innermost VALUE", a line for each, in sorted order.
 * Context: one thread. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/profile.h"

/* pre: the profile's frames are resolved. */
void lp_export_folded(const struct lp_profile *profile, enum lp_metric metric, FILE *out);

/* Zones within zones, with their self time. pre: the zone profile has kept its paths. */
void lp_export_folded_zones(const struct lp_profile *profile, FILE *out);

/* The stacks of blocking calls, with their time. */
void lp_export_folded_waits(const struct lp_profile *profile, FILE *out);
