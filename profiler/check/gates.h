/* What `limpet check` holds each test to. Ownership: zeroed gates hold nothing, and own their lists.
 * Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/analysis/suppressions.h"

enum lp_quantity {
    LP_QUANTITY_ALLOCATIONS,
    LP_QUANTITY_PEAK_BYTES,
    LP_QUANTITY_TIME,
};

enum {
    LP_HEAP_QUANTITIES = LP_QUANTITY_TIME
};

struct lp_limit {
    enum lp_quantity quantity;
    enum {
        LP_LIMIT_ABSOLUTE,
        LP_LIMIT_ADDED,     /* to the baseline's figure */
        LP_LIMIT_MILLIONTHS /* of that, added to it */
    } kind;
    uint64_t amount;
    const char *text; /* borrowed */
};

/* The error says what the text should have been. */
struct lp_error *lp_limit_parse(struct lp_limit *limit, enum lp_quantity quantity, const char *text);

/* The most that passes. */
uint64_t lp_limit_value(const struct lp_limit *limit, uint64_t baseline);

enum lp_zone_role {
    LP_ZONE_IS_TEST = 1,
    LP_ZONE_IS_TIMED = 2,
    LP_ZONE_MUST_NOT_ALLOCATE = 4,
};

struct lp_zone_gate {
    enum lp_zone_role role;
    const char *label;     /* borrowed: the option, as a message names it */
    size_t choice;         /* for the matcher */
    struct lp_limit limit; /* for one that is timed */
};

struct lp_zone_matcher {
    bool (*matches)(const void *context, size_t choice, const char *function, const char *path, uint64_t address);
    const void *context;
};

struct lp_gates {
    bool forbids_leaks, allows_unscanned, allows_inlined;
    bool allows_known_leaks; /* those in the baseline */
    struct lp_suppressions suppressions;
    LP_VECTOR(struct lp_limit) heap_limits;
    LP_VECTOR(struct lp_zone_gate) zones;
    struct lp_zone_matcher matcher;
};

/* `path` is its module's, and `address` that of its entry or 0. */
static inline bool lp_gate_has_function(const struct lp_gates *gates, const struct lp_zone_gate *gate,
                                        const char *function, const char *path, uint64_t address) {
    return gates->matcher.matches(gates->matcher.context, gate->choice, function, path, address);
}

static inline bool lp_gate_has_zone(const struct lp_gates *gates, const struct lp_zone_gate *gate,
                                    const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_zone *zone = &catalog->zones.items[id];
    return lp_gate_has_function(gates, gate, lp_catalog_text(catalog, zone->name),
                                lp_catalog_text(catalog, catalog->modules.items[zone->module].path),
                                catalog->frames.items[zone->entry].address);
}

/* Whether any zone gate has one of these roles. */
bool lp_gates_have_role(const struct lp_gates *gates, unsigned roles);

/* The first limit that needs a baseline, or NULL. */
const struct lp_limit *lp_gates_relative_limit(const struct lp_gates *gates);

void lp_gates_deinit(struct lp_gates *gates);
