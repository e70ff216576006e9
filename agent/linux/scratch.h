/* Memory for the time of one call, in place of a stack that may be tiny. It may be held across exec: what a vfork child
 * leaves behind in its parent is taken back later. Context: signal-safe, and safe in a vfork child. */
#pragma once

#include "agent/guest.h"

struct lp_scratch {
    void *memory; /* NULL if there is none to be had; not zeroed */
    size_t size;
    struct lp_scratch_entry *entry;
};

struct lp_scratch lp_scratch_take(size_t size);

/* Does nothing for one that has no memory. */
void lp_scratch_release(const struct lp_scratch *scratch);
