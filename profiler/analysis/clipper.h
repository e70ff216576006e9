/* The sink that gives a profile only a period of the recording. The blocks that are live at its start come as
 * remainders. Zones and waits that reach across either end are cut there, and processes outside it are left out.
 * Tallied calls that may lie on either side of an end do not count, but add to their zone's uncertainty.
 * Ownership: borrows the profile, and the period of its selection. Context: the source's thread. */
#pragma once

#include "profiler/analysis/profile.h"

struct lp_clipper {
    struct lp_sink sink;
    struct lp_profile *profile;
    struct lp_period *period;
    struct lp_outlet outlet;
    struct lp_map clip_of_process;
};

/* Warns if that has left any figure short. pre: the source has ended every process. */
void lp_clipper_warn(const struct lp_clipper *clipper, struct lp_catalog *catalog);

/* It holds nothing once the source has ended every process. */
void lp_clipper_init(struct lp_clipper *clipper, struct lp_profile *profile, struct lp_period *period);
