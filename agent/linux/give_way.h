/* Under a limit on address space or data, the agent's memory counts against the program. When a request of the
 * program's fails there, the agent unmaps three quarters of what each thread has: its stack cache, and most of its
 * event ring. Those threads are still recorded, at a higher cost. Further ones are counted as unrecorded. Context:
 * signal-safe; leaves errno alone. */
#pragma once

#include "agent/guest.h"

/* Returns whether the request is worth making again. `size` is 0 if it is unknown. */
bool lp_give_way(size_t size);
