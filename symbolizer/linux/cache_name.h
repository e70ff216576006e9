/* Context: any thread. */
#pragma once

#include "symbolizer/linux/debug_search.h"

/* The name under which the binary's answers are cached, or NULL if they are not to be. The caller frees it. */
char *lp_cache_name_of(const struct lp_debug_search *search);
