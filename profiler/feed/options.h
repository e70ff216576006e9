/* What viewers get, and who may be one. Ownership: borrowed by all that serves them.
 * Context: any thread, since nothing changes them once the server has started. */
#pragma once

#include "profiler/analysis/selection.h"

struct lp_feed_options {
    struct lp_selection selection;   /* the processes to choose from */
    uint64_t from, to;               /* times in the recording */
    uint64_t min_size, min_lifetime; /* of the blocks that are sent */
    bool withholds_source;           /* and machine code */
    const struct lp_symbol_options *symbols;

    LP_VECTOR(uint32_t) other_users;
    bool admits_any_user, is_only_ipv4;
    uint32_t announced_protocol; /* 0 for no discovery */
};
