/* What a module says about its frames. */
#pragma once

#include "agent/guest.h"
#include "platform/windows/pe.h"

struct lp_unwind_tables {
    struct lp_pe pe;
    struct lp_range range;
};
