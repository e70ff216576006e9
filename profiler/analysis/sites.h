/* Finds the place in a stack that a person can act on, and names locks by it.
 * Ownership: borrows the catalog, which may grow; the frames of the stacks that are asked about must be resolved.
 * Context: one thread. */
#pragma once

#include "profiler/analysis/roles.h"
#include "profiler/event/catalog.h"

/* A zeroed one with `catalog` set is ready. */
struct lp_sites {
    const struct lp_catalog *catalog;
    LP_VECTOR(uint8_t) roles; /* by location; 0 until it is needed */
    struct lp_map hash_of_file;
};

void lp_sites_deinit(struct lp_sites *sites);

/* A place in the source, and the callers beyond it. */
struct lp_site {
    const struct lp_location *location; /* NULL past the end of the stack */
    struct lp_stack_cursor callers;     /* its `module` is the location's */
    uint32_t callee;                    /* the name of the function that it called, or 0 */
};

struct lp_site lp_innermost_site(const struct lp_catalog *catalog, uint32_t stack);
struct lp_site lp_calling_site(struct lp_site site);

/* `location` is one of the catalog's own. */
enum lp_role lp_sites_role(struct lp_sites *sites, const struct lp_location *location, uint32_t module);

/* The innermost place of a stack that is the program's own. */
struct lp_site lp_sites_find(struct lp_sites *sites, uint32_t stack);

/* The next caller that is neither start-up code, the standard library nor a container. */
struct lp_site lp_own_caller(struct lp_sites *sites, struct lp_site site);

/* The same for each site with this module, function, file and line. */
uint64_t lp_site_key(const struct lp_site *site);

/* The same for one line of source, whichever binaries it is built into and however they spell its path. Without a line,
 * it is lp_site_key(). */
uint64_t lp_source_key(struct lp_sites *sites, const struct lp_site *site);

/* Its variable, or where it was allocated, or else its address. The caller frees it. */
char *lp_lock_name(struct lp_sites *sites, uint32_t lock);
