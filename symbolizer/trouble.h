/* The first thing that spoilt a binary's symbols; what follows is usually its consequence. A zeroed one is clear.
 * Ownership: the holder frees `message`. Context: one thread at a time. */
#pragma once

#include "base/macros.h"

struct lp_trouble {
    char *message;
};

LP_PRINTF(2, 3) void lp_trouble_note(struct lp_trouble *trouble, const char *format, ...);
