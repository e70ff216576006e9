/* Where a thread finds what the agent keeps for it. That is a table by thread id, since the system's own kinds of
 * thread-local storage take from the program's heap, or from its 64 quick slots.
 * Context: any thread; takes no lock, and leaves the vector registers alone. */
#pragma once

#include "agent/guest.h"

struct lp_thread_self *lp_self_of(uint32_t tid);

__attribute__((const)) struct lp_thread_self *lp_find_self(void);

#define lp_self (*lp_find_self())
