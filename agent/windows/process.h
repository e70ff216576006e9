/* What the collector is told of the process as a whole. Context: `ring` is the calling thread's, which is on a visit or
 * at its own work. */
#pragma once

#include "agent/ring.h"

void lp_record_command(struct lp_ring *ring);
void lp_record_usage(struct lp_ring *ring, enum lp_usage_kind kind);
