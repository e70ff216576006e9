/* Before version 17, clang says nothing of the function that an OpenMP region is in, so that is found by their lines.
 * Ownership: the caller frees the name. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/die_names.h"
#include "symbolizer/linux/line_table.h"
#include "symbolizer/linux/scopes.h"

/* A name such as sim::integrate::{omp_region:9}, with the region's line. NULL if no host is found. */
char *lp_name_region_by_line(Dwarf_Die *region, const struct lp_scopes *scopes, const struct lp_line_table *lines,
                             struct lp_die_names *names);
