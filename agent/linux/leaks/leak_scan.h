/* Tells the collector which of the live blocks nothing points to. */
#pragma once

#include <stdint.h>

/* Context: a process that is about to exit; a second call does nothing. `frame` is the LP_OWN_FRAME() of the
 * agent's outermost function, which has saved all the registers that its callers keep. */
void lp_scan_for_leaks(uintptr_t frame);
