/* The names of one module's addresses: from its binary, from a perf map, or for want of either made from the address.
 * Context: one thread at a time. */
#pragma once

#include "profiler/event/catalog.h"
#include "symbolizer/symbolizer.h"

struct lp_module_names;

/* Reads nothing yet. Takes `fd`, which may be -1, and borrows `options`. */
struct lp_module_names *lp_module_names_create(enum lp_module_kind kind, const char *path, int fd,
                                               const struct lp_symbol_options *options);

/* Accepts NULL. */
void lp_module_names_destroy(struct lp_module_names *names);

/* The result is valid until the next call. */
struct lp_symbols lp_module_names_find(struct lp_module_names *names, uint64_t address);

/* What spoilt the names, the first time that it is asked for; otherwise NULL. Borrowed. */
const char *lp_module_names_new_trouble(struct lp_module_names *names);
