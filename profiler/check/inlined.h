/* Holds the inlined calls of a gate's functions, which no hook sees, to that gate; or says that it cannot.
 * Context: one thread. */
#pragma once

#include "profiler/check/verdict.h"

/* Whether a function of the gate is known to be inlined. */
bool lp_gate_is_inlined(const struct lp_verdict *verdict, const struct lp_zone_gate *gate);

/* Adds to each test's forbidden allocations those whose stacks have an inlined frame of such a function. */
void lp_find_inlined_allocations(struct lp_verdict *verdict);

/* pre: the offences have been found. */
void lp_doubt_inlined(struct lp_verdict *verdict);
