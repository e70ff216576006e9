/* Where one unit's functions lie, and the calls that were inlined into them. A zeroed one is empty.
 * Ownership: borrows the unit's Dwarf. Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolizer/ranges.h"

struct lp_scope {
    Dwarf_Die die;
    uint32_t caller; /* 1 + the index of the scope that it was inlined into, or 0 */
};

struct lp_scopes {
    LP_VECTOR(struct lp_scope) list;
    struct lp_ranges ranges;
};

/* Keeps what starts within `code`. `base` is the skeleton's address for a split unit, and otherwise 0. False if the
 * unit is damaged, which leaves the scopes empty. */
bool lp_scopes_init(struct lp_scopes *scopes, Dwarf_Die *unit, uint64_t base, struct lp_range code);
void lp_scopes_deinit(struct lp_scopes *scopes);

/* The innermost scope at `address`, or NULL. */
struct lp_scope *lp_scopes_find(const struct lp_scopes *scopes, uint64_t address);

/* The scope that `scope` was inlined into, or NULL. */
static inline struct lp_scope *lp_scopes_caller(const struct lp_scopes *scopes, const struct lp_scope *scope) {
    return scope->caller ? &scopes->list.items[scope->caller - 1] : NULL;
}

/* Gives `value` to each of the DIE's address ranges that starts within `code`. A linker leaves the ranges of code that
 * it discarded at or near address 0. False if none was added. */
bool lp_ranges_add_die(struct lp_ranges *ranges, Dwarf_Die *die, uint64_t base, struct lp_range code, uint32_t value);
