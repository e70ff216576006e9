/* Connects instrumented code to the recording. Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/instrumentation/api.h"
#include "agent/thread.h"

extern LP_INTERNAL struct limpet_agent lp_limpet_agent;
extern LP_INTERNAL const struct lp_instrumentation lp_instrumentation;

/* An image begins, so the zones that are open are no part of it. `ring` is the calling thread's, which is on a visit.
 */
void lp_instrumentation_begin(struct lp_ring *ring);
void lp_instrumentation_end(void);

/* Lights up a module's limpet.h. pre: as above. */
void lp_instrumentation_connect(struct limpet_link *link, struct lp_ring *ring);

/* The rest is shared within this folder. */

/* The top bits of a token say which image it is of. */
enum {
    LP_TOKEN_SERIAL_BITS = 26
};

extern LP_INTERNAL _Atomic uint32_t lp_token_generation;

static LP_ALWAYS_INLINE bool lp_token_is_current(uint32_t token) {
    return token >> LP_TOKEN_SERIAL_BITS == LP_LOAD_RELAXED(&lp_token_generation);
}

/* As lp_visit_begin_anywhere(), and counts what a signal handler loses when it has interrupted the agent. */
struct lp_ring *lp_instrumentation_visit(uint8_t *ret);

uint32_t lp_scope_begin_on_stack(const struct limpet_source *source);
void lp_scope_end_on_stack(uint32_t token);
uint32_t lp_scope_begin(const struct limpet_source *source, uintptr_t frame);
void lp_scope_end(uint32_t token);
