/* What earlier runs have found out about one binary's addresses, kept in the user's cache (base/cache.h).
 * Ownership: a zeroed one knows and keeps nothing. It owns its storage. Context: one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "symbolizer/symbolizer.h"

struct lp_known_answers {
    char *name;
    struct lp_buffer records;
    struct lp_map record_of_address; /* the offset behind the address */
    bool has_news;
    LP_VECTOR(struct lp_symbol) found;
};

/* Takes `name`, which must change whenever an answer could. */
void lp_known_answers_init(struct lp_known_answers *known, char *name);

/* Stores what is new, if that is to be trusted. */
void lp_known_answers_deinit(struct lp_known_answers *known, bool is_trusted);

/* The result has no items if the address is unknown. It is valid until the next call on `known`. */
struct lp_symbols lp_known_answers_find(struct lp_known_answers *known, uint64_t address);

void lp_known_answers_add(struct lp_known_answers *known, uint64_t address, struct lp_symbols symbols);
