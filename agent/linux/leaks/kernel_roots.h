/* Pointers that the program has given the kernel to keep. Context: the scanning thread, on a visit. */
#pragma once

#include "agent/leaks/marker.h"

/* Marks from the data of epoll's entries, and from the values of POSIX timers. */
void lp_mark_kernel_roots(struct lp_marker *marker);
