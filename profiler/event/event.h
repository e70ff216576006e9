/* The one event model. A source (the collector, or a capture being read) fills a catalog and gives a stream of events
 * that refer to it; a sink takes them, and cannot tell live from stored.
 *
 * Within a process, times never go back, and every free matches an earlier allocation. Zones nest on each fiber, and
 * all have ended when their process does. A thread runs on its own fiber, number 0, until it says otherwise; the other
 * fibers are its process's coroutines, signal stacks and named fibers.
 * Context: a source and its sinks run on one thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"
#include "base/map.h"

/* Stored in captures, so the order is fixed. */
enum lp_event_kind {
    /* The subject is a pool. */
    LP_EVENT_ALLOCATION,
    LP_EVENT_FREE,      /* has the size and the stack of the allocation */
    LP_EVENT_REMAINDER, /* what lives on of a block that was freed in part: a block, but no allocation */

    LP_EVENT_SAMPLE,   /* a timer signal, and the CPU time that it stands for */
    LP_EVENT_CPU_TIME, /* time that was measured, not sampled: its stack is one of the catalog's markers */

    /* For these two, `amount` says how long ago it happened. */
    LP_EVENT_ZONE_BEGIN, /* the subject is a zone */
    LP_EVENT_ZONE_END,   /* `address` is the time of the calls directly inside it that are only in tallies */

    /* These five describe the innermost open zone. */
    LP_EVENT_ZONE_VALUE,  /* `amount` is signed, unless `address` is 1 */
    LP_EVENT_ZONE_RESULT, /* likewise */
    LP_EVENT_ZONE_COLOUR, /* `amount` is 0xRRGGBB */
    LP_EVENT_ZONE_NAME,   /* the subject is a string: a name for this one call */
    LP_EVENT_ZONE_TEXT,   /* the subject is a string */

    /* Calls that were too brief to keep, and took about equally long. The subject is a zone, `stack` their number,
     * `amount` their time, and `address` their self time. */
    LP_EVENT_ZONE_TALLY,
    LP_EVENT_INNER_TALLY, /* the same, for calls within another of their zone */

    LP_EVENT_FIBER, /* the subject is the fiber on which the thread goes on */
    LP_EVENT_FRAME, /* one ends, and the next begins. The subject names the series; 0 for the main one */

    /* The subject is a lock. */
    LP_EVENT_LOCK_BLAME,   /* the thread, which took it at the stack, has kept `address` threads waiting for `amount` in
                              all */
    LP_EVENT_LOCK_WAIT,    /* has just ended, after `amount` */
    LP_EVENT_LOCK_TAKE,    /* `amount` is 1 for a reader, here and in the two after the next */
    LP_EVENT_LOCK_RELEASE, /* after it was held for `amount` */
    LP_EVENT_LOCK_HELD,    /* another thread has found that this one holds it, and took it at the stack */
    LP_EVENT_LOCK_BLOCKED, /* a wait that is contention begins */
    LP_EVENT_LOCK_GIVEN_UP, /* that wait ends without the lock */
    LP_EVENT_LOCK_MARK,     /* the stack is the place that the program gives for its latest wait or taking */

    LP_EVENT_USAGE, /* `amount` is the process's CPU time so far, and `address` its RSS, or 0 if that is unknown */

    /* The thread was on a CPU for `amount`, until `address` ago. The subject is the CPU's number, above a bit that says
     * whether the thread was preempted. */
    LP_EVENT_RAN,

    LP_EVENT_PAUSE, /* nothing new is recorded for a while; if `amount` is 1, nothing that is instrumented */

    /* Nothing points to this live block of the heap. The subject is 0, or if only a lost block leads to it, the stack
     * of the first of those plus one. */
    LP_EVENT_LEAK,

    LP_EVENT_RESUME,
    LP_EVENT_MARK, /* the subject is a string */

    LP_EVENT_FRAME_SPAN, /* a frame of a series with gaps has ended, after `amount`. The subject is its name */
    LP_EVENT_PLOT,       /* the subject is a string, and `amount` the bits of a finite double */
    LP_EVENT_MESSAGE,    /* has bytes. The subject is the severity, above a colour or 0 */

    /* Has bytes: its width and height in 16 bits each, and DXT1 blocks. The subject says how many frames of the main
     * series ago it was taken, above a bit for upside down. */
    LP_EVENT_FRAME_IMAGE,

    /* These come once the GPU has given their times, all of an outermost zone's together. `amount` is the time on the
     * GPU, and `address` that of the request, above the context's number. */
    LP_EVENT_GPU_BEGIN, /* the subject is a zone */
    LP_EVENT_GPU_END,

    /* The subject is a string: in the last three a name. */
    LP_EVENT_APP_INFO,
    LP_EVENT_PLOT_STYLE,  /* `amount` is an enum lp_plot_style, and `address` a colour as Tracy was given it */
    LP_EVENT_FIBER_NAME,  /* `amount` is the fiber */
    LP_EVENT_GPU_CONTEXT, /* `address` is its number, and `amount` Tracy's number for its API */

    /* The calls of the process's tallies that follow lie within a span of length `amount`, which ended `address` ago.
     */
    LP_EVENT_TALLY_SPAN,

    LP_EVENT_KIND_COUNT
};

static inline bool lp_event_is_of_block(uint8_t kind) {
    return kind <= LP_EVENT_REMAINDER;
}

/* It begins, ends or describes one. */
static inline bool lp_event_is_of_zone(uint8_t kind) {
    return kind >= LP_EVENT_ZONE_BEGIN && kind <= LP_EVENT_ZONE_TEXT;
}

static inline bool lp_event_is_tally(uint8_t kind) {
    return kind == LP_EVENT_ZONE_TALLY || kind == LP_EVENT_INNER_TALLY;
}

static inline bool lp_event_is_of_lock(uint8_t kind) {
    return kind >= LP_EVENT_LOCK_BLAME && kind <= LP_EVENT_LOCK_MARK;
}

/* Which of the catalog's tables the subject is a number in. */
enum lp_subject_kind {
    LP_SUBJECT_OTHER,
    LP_SUBJECT_POOL,
    LP_SUBJECT_ZONE,
    LP_SUBJECT_STRING,
    LP_SUBJECT_LOCK
};

static inline enum lp_subject_kind lp_subject_kind_of(uint8_t kind) {
    switch (kind) {
    case LP_EVENT_ZONE_BEGIN:
    case LP_EVENT_ZONE_TALLY:
    case LP_EVENT_INNER_TALLY:
    case LP_EVENT_GPU_BEGIN:
        return LP_SUBJECT_ZONE;
    case LP_EVENT_ZONE_NAME:
    case LP_EVENT_ZONE_TEXT:
    case LP_EVENT_FRAME:
    case LP_EVENT_FRAME_SPAN:
    case LP_EVENT_MARK:
    case LP_EVENT_PLOT:
    case LP_EVENT_APP_INFO:
    case LP_EVENT_PLOT_STYLE:
    case LP_EVENT_FIBER_NAME:
    case LP_EVENT_GPU_CONTEXT:
        return LP_SUBJECT_STRING;
    default:
        return lp_event_is_of_block(kind)  ? LP_SUBJECT_POOL
               : lp_event_is_of_lock(kind) ? LP_SUBJECT_LOCK
                                           : LP_SUBJECT_OTHER;
    }
}

/* Its `address` points to `amount` bytes, which are borrowed as the event is. */
static inline bool lp_event_has_bytes(uint8_t kind) {
    return kind == LP_EVENT_MESSAGE || kind == LP_EVENT_FRAME_IMAGE;
}

/* It holds from then on, so it belongs to every later range of time. */
static inline bool lp_event_is_declaration(uint8_t kind) {
    return kind >= LP_EVENT_APP_INFO && kind <= LP_EVENT_GPU_CONTEXT;
}

enum {
    LP_COLOUR_BITS = 24,
    LP_COLOUR_MAX = (1 << LP_COLOUR_BITS) - 1,
    LP_SEVERITY_COUNT = 6, /* trace, debug, info, warning, error and fatal */
    LP_IMAGE_SUBJECTS = 512,
    LP_GPU_BITS = 8
};

enum lp_plot_style {
    LP_PLOT_OF_NUMBERS,
    LP_PLOT_OF_BYTES,
    LP_PLOT_OF_PERCENT,
    LP_PLOT_OF_WATTS,
    LP_PLOT_UNIT_COUNT,
    LP_PLOT_HAS_STEPS = 4,
    LP_PLOT_IS_FILLED = 8
};

struct lp_event {
    uint64_t time;    /* nanoseconds since the recording began */
    uint64_t address; /* of a block or a lock */
    uint64_t amount;  /* bytes or nanoseconds */
    uint32_t stack;
    uint32_t thread;
    uint8_t kind;
    uint32_t subject;
};

/* The time `amount` before it: when a zone truly began or ended, or when a span began. */
static inline uint64_t lp_event_time_ago(const struct lp_event *event) {
    return event->time - LP_MIN(event->time, event->amount);
}

static inline double lp_plotted_value(const struct lp_event *event) {
    double value;
    __builtin_memcpy(&value, &event->amount, sizeof value);
    return value;
}

static inline struct lp_cursor lp_event_bytes(const struct lp_event *event) {
    return lp_cursor_over((const void *)(uintptr_t)event->address, event->amount);
}

/* Tells apart, within a process, the tracks on which zones nest. Fiber 0 is each thread's own. */
static inline uint64_t lp_track_key(uint32_t thread, uint32_t fiber) {
    return lp_pair(fiber, fiber ? 0 : thread);
}

/* The first member of each sink's own struct. */
struct lp_sink {
    /* Borrows the events for the length of the call. */
    void (*take)(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count);
    /* No more events will come for this process. A source that is cut short ends its processes all the same. */
    void (*end_process)(struct lp_sink *sink, uint32_t process);
};

enum {
    LP_BATCH_SIZE = 256,
    LP_SINKS_MAX = 4
};

/* Gathers a source's events into runs of one process, and hands each run to every sink. A zeroed one has no sinks. */
struct lp_outlet {
    struct lp_sink *sinks[LP_SINKS_MAX];
    size_t sink_count;
    uint32_t process;
    size_t count;
    struct lp_event events[LP_BATCH_SIZE];
};

/* Borrows the sink. */
void lp_outlet_add_sink(struct lp_outlet *outlet, struct lp_sink *sink);

void lp_outlet_flush(struct lp_outlet *outlet);

/* The events that follow are this process's. */
void lp_outlet_switch(struct lp_outlet *outlet, uint32_t process);

void lp_outlet_end_process(struct lp_outlet *outlet, uint32_t process);

/* Where the next event is built. To copy one that was just written field by field would stall the processor. */
static inline struct lp_event *lp_outlet_draft(struct lp_outlet *outlet) {
    return &outlet->events[outlet->count];
}

/* pre: they are within `events`. */
static inline void lp_outlet_commit(struct lp_outlet *outlet, size_t count) {
    if (LP_UNLIKELY((outlet->count += count) == LP_BATCH_SIZE))
        lp_outlet_flush(outlet);
}

static inline void lp_outlet_put(struct lp_outlet *outlet, struct lp_event event) {
    *lp_outlet_draft(outlet) = event;
    lp_outlet_commit(outlet, 1);
}
