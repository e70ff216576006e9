/* Context: any thread. */
#pragma once

#include "symbolizer/linux/debug_search.h"

bool lp_may_be_cached(const struct lp_elf *binary);

/* The name under which the binary's answers are cached, or NULL if that is not worth it. The caller frees it.
 * `debug_file` may be NULL. pre: it may be cached. */
char *lp_cache_name_of(const struct lp_debug_search *search, const struct lp_elf *debug_file);
