/* Pauses, resumes and marks a recording, at an exact place in the order of its events.
 * Ownership: borrows the tree. Context: the collector's thread. */
#pragma once

#include "profiler/collect/tree.h"

struct lp_steering {
    struct lp_tree *tree;
    uint64_t records_until_sifting; /* in a pause */
};

/* Does nothing if that is how it stands already. */
void lp_steering_pause(struct lp_steering *steering, bool is_paused);

void lp_steering_mark(struct lp_steering *steering, const char *text);

/* Call it after each drain, with the number of records that were read. */
void lp_steering_keep_up(struct lp_steering *steering, uint64_t records);
