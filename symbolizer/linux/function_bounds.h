/* Where functions start and end, from .eh_frame, which stripping leaves in place. A zeroed one is empty.
 * Ownership: it owns its storage. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/section.h"

struct lp_function_bounds {
    struct lp_section table; /* until the first look-up turns it into `ranges` */
    size_t address_size;
    struct lp_ranges ranges;
};

void lp_function_bounds_init(struct lp_function_bounds *bounds, struct lp_elf *elf);
void lp_function_bounds_deinit(struct lp_function_bounds *bounds);

/* The start of the function around `address`, or `address` itself if the table has none there. */
uint64_t lp_function_bounds_start(struct lp_function_bounds *bounds, uint64_t address);

const struct lp_ranges *lp_function_bounds_all(struct lp_function_bounds *bounds);
