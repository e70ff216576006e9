/* The seccomp filters of a held process, under which a call that limpet gives it could be fatal.
 * Ownership: a zeroed list is empty, and owns the instructions. Context: the tracing thread. */
#pragma once

#include <linux/filter.h>

#include "injector/attach.h"
#include "injector/linux/hold.h"

typedef LP_VECTOR(struct sock_fprog) lp_filters;

/* Fails unless the calls are safe. Filters that cannot be read pass if limpet has as many itself, since they are then
 * the same, or if the attacher forces its way. */
struct lp_error *lp_filters_read(struct lp_attacher *attacher, const struct lp_hold *hold, lp_filters *ret);
void lp_filters_deinit(lp_filters *filters);

/* The same judgement, of the calls by which the injected code finishes a call. */
bool lp_filters_let_calls_finish(struct lp_attacher *attacher, const struct lp_hold *hold);

/* The refusal that lp_filters_read() is bound to give, if that shows without holding the process. */
struct lp_error *lp_filters_obstacle(struct lp_attacher *attacher, uint32_t tid);
