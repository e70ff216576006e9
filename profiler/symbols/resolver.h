/* Gives a catalog's frames their functions, files and lines. The work is done on a thread of its own, which the
 * catalog's thread never waits for until the end.
 * Ownership: borrows the catalog and the options. Context: the catalog's thread. */
#pragma once

#include "profiler/event/catalog.h"
#include "symbolizer/symbolizer.h"

struct lp_resolver;

struct lp_resolver *lp_resolver_create(struct lp_catalog *catalog, const struct lp_symbol_options *options);
void lp_resolver_destroy(struct lp_resolver *resolver);

/* Whether the module is to be left to lp_resolve_missing(). */
bool lp_resolver_postpones(const struct lp_resolver *resolver, uint32_t module);

/* A module's frames wait until this is called for it. Takes `fd`: the binary, or the perf map of generated code, or -1
 * if there is none. */
void lp_resolver_provide(struct lp_resolver *resolver, uint32_t module, int fd);

/* Hands over the catalog's new frames, and stores what has been resolved. */
void lp_resolver_exchange(struct lp_resolver *resolver);

struct lp_progress {
    void (*report)(void *context, size_t done, size_t total); /* called several times a second; may be NULL */
    void *context;
};

/* Returns when every frame is resolved whose module has been provided. */
void lp_resolver_finish(struct lp_resolver *resolver, struct lp_progress progress);

/* Resolves the frames that a capture holds no names for, from this machine's files where their build ids match. */
void lp_resolve_missing(struct lp_catalog *catalog, const struct lp_symbol_options *options);
