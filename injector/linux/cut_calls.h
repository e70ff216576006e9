/* Makes up for a stop in the system calls that the kernel does not simply repeat after one. A transfer that is partly
 * done would return that part, and a wait would start its timeout anew. Such a thread is sent into the injected code,
 * which finishes the call whether or not limpet is still there.
 * Context: the tracing thread. */
#pragma once

#include "injector/attach.h"
#include "injector/linux/hold.h"
#include "injector/linux/target.h"

/* These wrap lp_hold_begin() and lp_hold_end(), and may refresh the target. The first always does. A call stays cut
 * short where the injected code cannot run. */
int lp_hold_keeping_calls(struct lp_attacher *attacher, struct lp_target *target, struct lp_hold *hold);
bool lp_release_keeping_calls(struct lp_attacher *attacher, struct lp_target *target, struct lp_hold *hold);
