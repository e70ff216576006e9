#include "profiler/check/inlined.h"

#include "base/text.h"

static bool gate_names(const struct lp_verdict *verdict, const struct lp_zone_gate *gate, uint32_t function,
                       uint32_t path) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    return lp_gate_has_function(verdict->gates, gate, lp_catalog_text(catalog, function),
                                lp_catalog_text(catalog, path), 0);
}

bool lp_gate_is_inlined(const struct lp_verdict *verdict, const struct lp_zone_gate *gate) {
    LP_VECTOR_EACH (inlined, &verdict->suite->catalog->inlined)
        if (inlined->inlining != LP_INLINING_UNKNOWN && gate_names(verdict, gate, inlined->name, inlined->path))
            return true;
    return false;
}

static bool must_not_allocate(const struct lp_verdict *verdict, uint32_t function, uint32_t path) {
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        if (gate->role == LP_ZONE_MUST_NOT_ALLOCATE && gate_names(verdict, gate, function, path))
            return true;
    return false;
}

/* The name of the innermost inlined function that must not allocate, or 0. `known` keeps the answer for each function
 * of each path, plus one. */
static uint32_t find_forbidder(const struct lp_verdict *verdict, struct lp_map *known, uint32_t stack) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));) {
        if (!lp_stack_is_inlined(&cursor))
            continue;
        uint32_t function = location->function, path = catalog->modules.items[cursor.module].path;
        uint64_t key = lp_pair(path, function);
        if (!lp_map_get(known, key))
            lp_map_put(known, key, (must_not_allocate(verdict, function, path) ? (uint64_t)function : 0) + 1);
        if (lp_map_get(known, key) > 1)
            return (uint32_t)(lp_map_get(known, key) - 1);
    }
    return 0;
}

void lp_find_inlined_allocations(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        if (gate->role == LP_ZONE_MUST_NOT_ALLOCATE && lp_gate_is_inlined(verdict, gate))
            lp_verdict_need_names(verdict); /* the capture has those of all but the system's libraries */
    struct lp_map known = {0};
    LP_VECTOR_EACH (inlined, &verdict->suite->catalog->inlined)
        if (inlined->source_name && must_not_allocate(verdict, inlined->name, inlined->path))
            lp_map_put(&known, lp_pair(inlined->path, inlined->source_name), (uint64_t)inlined->name + 1);
    LP_VECTOR_EACH (test, &verdict->suite->tests) {
        LP_VECTOR_EACH (each, &test->other_allocations) {
            uint32_t function = find_forbidder(verdict, &known, each->stack);
            if (function)
                lp_stack_amounts_add(&test->forbidden_allocations, &test->place_of_forbidden,
                                     (struct lp_stack_amount){each->stack, function, each->amount});
        }
    }
    lp_map_deinit(&known);
}

static bool has_truncated_allocation(const struct lp_suite *suite) {
    const struct lp_stack *stacks = suite->catalog->stacks.items;
    LP_VECTOR_EACH (test, &suite->tests) {
        LP_VECTOR_EACH (each, &test->other_allocations) {
            uint32_t stack = each->stack;
            while (stacks[stack].caller)
                stack = stacks[stack].caller;
            if (stack == LP_MARKER_TRUNCATED)
                return true;
        }
    }
    return false;
}

/* What the gate cannot see of an inlined call, and the fix; NULL if it sees enough. */
static const char *blind_spot(enum lp_zone_role role, enum lp_inlining inlining, bool has_truncated) {
    if (role == LP_ZONE_IS_TIMED)
        return "where it cannot be timed; mark it noinline";
    if (role == LP_ZONE_IS_TEST)
        return "where it cannot be a test of its own; mark it noinline";
    if (inlining == LP_INLINED_WITH_TAIL_CALL)
        return "and ends there by a tail call, which stacks do not show; mark it noinline, or build with "
               "-fno-optimize-sibling-calls";
    if (inlining == LP_INLINED_WITHOUT_FRAMES)
        return "where stacks do not name it; build with -g, and record without --no-inline";
    return has_truncated ? "and some allocations have truncated stacks; mark it noinline" : NULL;
}

/* A process that zones have split is held to no limit, so what it allocates outside them escapes. */
static bool limits_zones(const struct lp_verdict *verdict) {
    return verdict->gates->heap_limits.count > 0 || verdict->saves_baseline;
}

/* Where a gap goes. One that can only hide more offences leaves a failure as it is. */
static lp_texts *list_for(struct lp_verdict *verdict, enum lp_zone_role role, enum lp_inlining inlining,
                          bool has_failed) {
    bool is_certain = inlining != LP_INLINING_UNKNOWN;
    bool is_doubt = role == LP_ZONE_IS_TEST    ? is_certain && limits_zones(verdict)
                    : role == LP_ZONE_IS_TIMED ? is_certain || !has_failed
                                               : !has_failed;
    return is_doubt && !verdict->gates->allows_inlined ? &verdict->doubts : &verdict->notes;
}

static void doubt_gate(struct lp_verdict *verdict, const struct lp_zone_gate *gate, bool has_failed,
                       bool has_truncated) {
    enum {
        FUNCTIONS_NAMED = 5
    };
    const struct lp_catalog *catalog = verdict->suite->catalog;
    struct lp_map named = {0};
    LP_VECTOR_EACH (inlined, &catalog->inlined) {
        /* A call within another of the gate's functions is part of that one's figures. */
        if (!gate_names(verdict, gate, inlined->name, inlined->path) ||
            (inlined->host && gate_names(verdict, gate, inlined->host, inlined->path)))
            continue;
        const char *name = lp_catalog_text(catalog, inlined->name);
        const char *gap = blind_spot(gate->role, inlined->inlining, has_truncated);
        lp_texts *list = list_for(verdict, gate->role, inlined->inlining, has_failed);
        const char *excuse = list == &verdict->doubts ? ", or pass --allow-inlined" : "";
        if (inlined->inlining == LP_INLINING_UNKNOWN) {
            lp_texts_add(list, "%s: %s lacks debug information, so inlined calls cannot be found; build it with -g%s",
                         gate->label, lp_path_name(lp_catalog_text(catalog, inlined->path)), excuse);
        } else if (gap && named.count < FUNCTIONS_NAMED && !lp_map_get(&named, inlined->name)) {
            lp_map_put(&named, inlined->name, true);
            lp_texts_add(list, "%s: %s is inlined into %s, %s%s", gate->label, name,
                         lp_catalog_text(catalog, inlined->host), gap, excuse);
        }
    }
    lp_map_deinit(&named);
}

void lp_doubt_inlined(struct lp_verdict *verdict) {
    if (verdict->suite->catalog->inlined.count == 0)
        return;
    bool has_failed = lp_verdict_count(verdict, LP_FAILED) > 0;
    bool has_truncated = has_truncated_allocation(verdict->suite);
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        doubt_gate(verdict, gate, has_failed, has_truncated);
}
