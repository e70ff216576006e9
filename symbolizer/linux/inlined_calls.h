/* Lists the calls that were inlined in one unit. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/die_names.h"
#include "symbolizer/linux/scopes.h"
#include "symbolizer/symbolizer.h"

void lp_scopes_visit_inlined(const struct lp_scopes *scopes, struct lp_die_names *names,
                             struct lp_inlined_visitor visitor);
