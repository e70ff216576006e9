/* What the portable part of the agent needs from the system.
 * Context: signal-safe; none changes errno or is a cancellation point. */
#pragma once

#include "agent/guest.h"
#include "wire/arena.h"

/* Nanoseconds on the collector's monotonic clock. */
uint64_t lp_os_now(void);

/* Sleeps for a short while, or until the word is woken, unless it already differs from `seen`. */
void lp_os_wait(_Atomic uint32_t *word, uint32_t seen);
void lp_os_wake(_Atomic uint32_t *word);

/* Zeroed private memory, or NULL. Portable code never gives it back. */
void *lp_os_map(size_t size);

/* Asks the system, so it costs a call. */
bool lp_os_can_read(uintptr_t address);

bool lp_os_collector_died(const struct lp_arena *arena);
