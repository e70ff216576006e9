/* A set of addresses, as sorted ranges that neither overlap nor touch.
 * Ownership: a zeroed one is empty, and owns its storage. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct lp_address_range {
    uint64_t start, end;
};

typedef LP_VECTOR(struct lp_address_range) lp_range_set;

/* Both ignore a range that is empty or ends before it starts. */
void lp_range_set_add(lp_range_set *set, struct lp_address_range range);
void lp_range_set_remove(lp_range_set *set, struct lp_address_range range);

void lp_range_set_add_all(lp_range_set *set, const lp_range_set *more);

/* The lowest part of `range` that is in the set. If there is none, it is empty and lies at the range's end. */
struct lp_address_range lp_range_set_first_in(const lp_range_set *set, struct lp_address_range range);

/* How many bytes of `range` are in the set. */
uint64_t lp_range_set_overlap(const lp_range_set *set, struct lp_address_range range);

uint64_t lp_range_set_size(const lp_range_set *set);

/* Fills the smallest gaps until at most `count` ranges are left. pre: count > 0. */
void lp_range_set_coarsen(lp_range_set *set, size_t count);
