/* The functions that a compiler makes of OpenMP regions and tasks. Each is named after its host, the function whose
 * source it is in, as in sim::integrate::{omp_region#0}.
 * Ownership: the caller frees every returned string. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct lp_region {
    const char *kind;   /* static, such as "omp_region"; NULL if the symbol is no region's */
    size_t host_length; /* of the host's symbol, with which this one starts; 0 from clang before version 17 */
    long number;        /* or -1 */
};

struct lp_region lp_region_of(const char *symbol);

/* `host` may be NULL. */
char *lp_region_name(const char *host, struct lp_region region);

/* The host's name, or NULL if `name` is not that of a region with a host. */
char *lp_region_host(const char *name);
