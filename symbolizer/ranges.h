/* Finds the value that belongs to an address, among ranges that may nest or overlap. A zeroed one is empty. Add every
 * range, seal, then find.
 * Ownership: it owns its storage. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct lp_range {
    uint64_t start, end; /* `end` is the first address outside */
    uint32_t value;
};

struct lp_ranges {
    LP_VECTOR(struct lp_range) list;
};

/* Which value an address gets when several ranges hold it. */
enum lp_overlap_rule {
    LP_LOWEST_WINS,
    LP_HIGHEST_WINS
};

/* Ignores a range that is empty or backwards. */
void lp_ranges_add(struct lp_ranges *ranges, uint64_t start, uint64_t end, uint32_t value);

/* Sorts the ranges and cuts away what the rule hides. */
void lp_ranges_seal(struct lp_ranges *ranges, enum lp_overlap_rule rule);

/* The piece that holds `address`, or NULL. pre: sealed. */
const struct lp_range *lp_ranges_find(const struct lp_ranges *ranges, uint64_t address);

/* The same, but it may have ended before `address`. */
const struct lp_range *lp_ranges_last_started(const struct lp_ranges *ranges, uint64_t address);

/* Leaves it empty and usable. */
void lp_ranges_deinit(struct lp_ranges *ranges);

static inline bool lp_range_holds(const struct lp_range *range, uint64_t address) {
    return range->start <= address && address < range->end;
}
