/* The qualified names of the functions that DIEs describe, each worked out once. A zeroed one with `symbols` set is
 * ready.
 * Ownership: owns the names that it lends. Every DIE's Dwarf must outlive it. Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "base/string_pool.h"
#include "symbolizer/linux/symbol_table.h"
#include "symbolizer/openmp.h"

struct lp_die_names {
    const struct lp_symbol_table *symbols; /* for public aliases */
    struct lp_strings strings;
    struct lp_map by_die;        /* from a DIE's address to its name, which is empty if it has none */
    struct lp_map indexed_units; /* those whose DIEs are in `owner_by_die` */
    struct lp_map owner_by_die;  /* to 1 + an index in `owners` */
    LP_VECTOR(Dwarf_Die) owners; /* namespaces, types and functions */
};

/* NULL if it has none. */
const char *lp_die_names_get(struct lp_die_names *names, Dwarf_Die *die);

/* Whether its language has no namespaces. */
bool lp_die_has_flat_names(Dwarf_Die *die);

/* What kind of OpenMP region the function is, if any. */
struct lp_region lp_die_region(const Dwarf_Die *die);

void lp_die_names_deinit(struct lp_die_names *names);
