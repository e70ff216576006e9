/* The zones that instrumented code names, over a whole recording: one for all that have the same place in the source.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the collector's thread. */
#pragma once

#include "profiler/event/catalog.h"

struct lp_sources {
    struct lp_map zone_of_identity;
    uint64_t text_count, text_size; /* of all that instrumented code has added to the catalog's strings */
};

struct lp_source {
    const char *name; /* empty for the function's */
    const char *function, *file;
    uint32_t line, colour;
};

/* Past a limit, one zone stands for all new sources. */
uint32_t lp_source_zone(struct lp_sources *sources, struct lp_catalog *catalog, struct lp_source source);

/* A string of the catalog. False once there is no room for a new one. */
bool lp_sources_keep_text(struct lp_sources *sources, struct lp_catalog *catalog, const char *text, uint32_t *ret);
