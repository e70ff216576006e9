/* Recognises by its code a function that only forwards to the allocator, as xmalloc does: the caller chooses the size,
 * and gets the block untouched. Ownership: a zeroed one with the first three set is ready, and borrows those.
 * Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "symbolizer/linux/function_bounds.h"
#include "symbolizer/linux/symbol_table.h"

struct lp_forwarders {
    struct lp_elf *elf;
    const struct lp_symbol_table *symbols;
    struct lp_function_bounds *bounds;

    /* Both say which arguments give the size, by a bit for each. */
    struct lp_map arguments_of_function, arguments_of_slot;
    bool has_read_slots;
};

/* For the function around `address`. False wherever its code leaves any doubt. */
bool lp_is_forwarder(struct lp_forwarders *forwarders, uint64_t address);

void lp_forwarders_deinit(struct lp_forwarders *forwarders);
