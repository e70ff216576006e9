/* Finds the tail calls below which something may be allocated. They leave no frame of the code that makes them.
 * Ownership: a zeroed one with `code` set is ready, and borrows that, which must have been read.
 * Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "symbolizer/machine_code.h"

struct lp_tail_calls {
    const struct lp_machine_code *code;
    struct lp_map exits_of_function, verdict_of_function; /* by its start */
};

bool lp_has_allocating_tail_call(struct lp_tail_calls *calls, struct lp_range range);
void lp_tail_calls_deinit(struct lp_tail_calls *calls);

/* A call, or a jump out of its function. With neither a target nor a slot, it may lead anywhere. */
struct lp_exit {
    uint64_t address, target, slot;
    bool is_jump;
};

typedef LP_VECTOR(struct lp_exit) lp_exits;

/* Each processor has its own. The jumps of a switch are left out. The caller releases the list. */
lp_exits lp_find_exits(const struct lp_machine_code *code, const struct lp_range *function);
