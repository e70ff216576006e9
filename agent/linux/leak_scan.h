/* Tells the collector which of the live blocks nothing points to. */
#pragma once

#include <stdint.h>

/* Context: a process that is about to exit; a second call does nothing. The calling thread's pointers, those in its
 * registers too, must be on its stack from `sp` up. */
void lp_scan_for_leaks(uintptr_t sp);
