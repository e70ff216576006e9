/* Decides which entries of two ledgers are the same thing. Context: one thread. */
#pragma once

#include "profiler/analysis/diff/ledger.h"

enum lp_side {
    LP_BEFORE,
    LP_AFTER,
    LP_SIDES
};

/* One side is NULL for what is new or gone. */
struct lp_pairing {
    const struct lp_ledger_entry *sides[LP_SIDES];
};

typedef LP_VECTOR(struct lp_pairing) lp_pairings;

/* Sorts both lists, and puts each entry into one pairing. Their order depends only on names and lines.
 * Ownership: the result borrows the entries; the caller releases it with LP_VECTOR_DEINIT. */
lp_pairings lp_pair_entries(lp_ledger_entries *before, lp_ledger_entries *after);

/* The entry by which a pairing is shown. */
static inline const struct lp_ledger_entry *lp_pairing_latest(struct lp_pairing pairing) {
    return pairing.sides[pairing.sides[LP_AFTER] ? LP_AFTER : LP_BEFORE];
}
