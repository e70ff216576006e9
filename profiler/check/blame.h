/* How much of an offence is due to one place, and how to say so. Context: any thread. */
#pragma once

#include "base/units.h"
#include "profiler/check/gates.h"

/* From the one that says most about a line to the one that says least. */
enum lp_gate_kind {
    LP_GATE_NO_LEAKS,
    LP_GATE_NO_NEW_LEAKS,
    LP_GATE_NO_ALLOCATIONS_IN,
    LP_GATE_MAX_ALLOCATIONS,
    LP_GATE_MAX_PEAK,
    LP_GATE_MAX_ZONE_TIME,
    LP_GATE_KIND_COUNT
};

struct lp_gate_info {
    const char *option; /* without the dashes */
    enum lp_quantity quantity;
    const char *title, *advice;
};

extern const struct lp_gate_info lp_gate_infos[LP_GATE_KIND_COUNT];

static inline bool lp_is_leak_gate(enum lp_gate_kind gate) {
    return gate == LP_GATE_NO_LEAKS || gate == LP_GATE_NO_NEW_LEAKS;
}

struct lp_blame {
    uint64_t amount;                    /* in the gate's quantity; for leaks, bytes */
    uint64_t growth;                    /* of the place's function since the baseline, or 0 if that is not known */
    uint64_t blocks, indirect_bytes;    /* of leaks */
    uint64_t known_blocks, known_bytes; /* the leaks that the baseline has there */
};

/* Of times, the longest counts. */
void lp_blame_add(enum lp_gate_kind gate, struct lp_blame *sum, const struct lp_blame *more);

/* Rounded figures would hide an offence by a few bytes or nanoseconds, so they can be had exactly. */
struct lp_shown lp_show_quantity(enum lp_quantity quantity, uint64_t amount, bool is_exact);

/* As in "96 B in 3 blocks" or "5 allocations here". `where` may be empty. The caller frees it. */
char *lp_blame_text(enum lp_gate_kind gate, const struct lp_blame *blame, const char *where);
