/* What the agent offers to instrumented code: limpet.h's table, and behind it what Tracy's C API needs besides. The
 * drop-in libraries may be of another release than the agent, so any change to these structs, or to the numbers of the
 * kinds of note, needs a new name for the export.
 * Context: signal-safe; no call takes a lock or changes errno. */
#pragma once

#include <stdbool.h>

#define LIMPET_DISABLE
#include "include/limpet.h"
#include "wire/instrumentation.h"

struct lp_note {
    enum lp_note_kind kind;
    uint64_t values[3];
    const void *text; /* may be NULL */
    size_t size;
    const struct limpet_source *source; /* or NULL */
    uintptr_t frame;                    /* the LP_OWN_FRAME() of the function whose caller's stack is wanted, or 0 */
};

/* For `size`. */
#define LP_UP_TO_NUL SIZE_MAX

struct lp_instrumentation {
    const struct limpet_agent *common;

    /* Unlike limpet.h's, these zones belong to the thread or its named fiber, whatever stack it is on. */
    uint32_t (*begin)(const struct limpet_source *source, uintptr_t frame);
    void (*end)(uint32_t token);

    void (*note)(const struct lp_note *note);
    bool (*is_watched)(void); /* by the viewer, if one is served, and otherwise by the collector */
    bool (*is_sampled)(void);
    uint64_t (*now)(void);
    void *(*map)(size_t size); /* as lp_os_map() */
};

/* The one export that is no hook. In a process that limpet has never recorded, it starts a collector for Tracy. */
const struct lp_instrumentation *limpet_instrumentation_1(void);
