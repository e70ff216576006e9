/* The user's folder of results that can be worked out again. It is bounded, and any number of processes may use it at
 * once: a reader gets a whole entry or none, and of two writers the later wins. Every failure is silent.
 * Context: any thread, but one at a time for each name. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum {
    LP_CACHE_ENTRY_MAX = 16 << 20,
    LP_CACHE_BYTES_MAX = 128 << 20,
    LP_CACHE_ENTRIES_MAX = 512
};

bool lp_cache_is_on(void);

/* Fills an empty buffer, or leaves it so. pre: `name` is of hex digits and hyphens, here and below. */
void lp_cache_load(const char *name, struct lp_buffer *ret);

/* Makes room by removing what was used longest ago. pre: the content is at most LP_CACHE_ENTRY_MAX. */
void lp_cache_store(const char *name, struct lp_buffer *content);
