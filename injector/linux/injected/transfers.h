/* The rest of a transfer. Each function takes the count that the call has reached, which is not 0, and returns the
 * count with which it ends. Context: signal-safe. */
#pragma once

#include "injector/linux/injected/sleeps.h"

long lp_finish_bytes(struct lp_sleeper *sleeper, long done);
long lp_finish_messages(struct lp_sleeper *sleeper, long done);
long lp_finish_copy(struct lp_sleeper *sleeper, long done);
