/* Which compilation unit describes an address. A zeroed one is empty.
 * Ownership: it owns its storage. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/dwarf_file.h"

struct lp_unit_index {
    LP_VECTOR(uint64_t) roots; /* each unit's first DIE, as an offset in .debug_info */
    struct lp_ranges ranges;   /* their values are indexes in `roots` */
};

/* Keeps the ranges that start within `code`. False if damage hid some units. */
bool lp_unit_index_init(struct lp_unit_index *index, Dwarf *dwarf, const struct lp_dwarf_sections *sections,
                        struct lp_range code);
void lp_unit_index_deinit(struct lp_unit_index *index);
