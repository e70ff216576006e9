/* Visits the debugging entries (DIEs) of a unit that can be, or can hold, a function.
 * Ownership: a DIE is lent to the visitor for the call. Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* `label` comes as what the visitor left there for the DIE's parent, and starts at 0. Returns whether to visit the
 * DIE's children. */
typedef bool lp_die_visitor(void *context, Dwarf_Die *die, int tag, uint32_t *label);

/* Visits parents before their children. False if it met damage, where it stops. */
bool lp_die_walk(Dwarf_Die *unit, lp_die_visitor *visit, void *context);

/* 0 if the DIE has no such attribute. */
uint64_t lp_die_number(Dwarf_Die *die, unsigned attribute);

/* NULL if the DIE has no such attribute. */
const char *lp_die_text(Dwarf_Die *die, unsigned attribute);

bool lp_die_is_by_gcc(Dwarf_Die *die);
