/* Split DWARF: finds the unit that a skeleton stands for, in a package (.dwp) or in a file of its own (.dwo). A zeroed
 * one with `search` and `main` set is ready.
 * Ownership: borrows those two, and owns the files that it opens. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/debug_search.h"
#include "symbolizer/linux/dwarf_file.h"

struct lp_split_package {
    struct lp_dwarf_sections sections;
    struct lp_section index;
};

struct lp_split_unit {
    struct lp_dwarf_sections owned; /* empty for a unit in a package */
    struct lp_dwarf_file file;
};

struct lp_split_units {
    const struct lp_debug_search *search;
    const struct lp_dwarf_sections *main; /* where the skeletons are */
    bool has_sought_packages;
    LP_VECTOR(struct lp_split_package) packages;
    LP_VECTOR(struct lp_split_unit) units;
};

/* Gives the root of the unit whose id is the skeleton's. Otherwise notes the trouble and returns false. */
bool lp_split_units_open(struct lp_split_units *units, Dwarf_Die *skeleton, Dwarf_Die *ret);

void lp_split_units_deinit(struct lp_split_units *units);
