/* The one event model. A source (the collector, or a capture being read) fills a catalog and gives a stream of events
 * that refer to it; a sink takes them, and cannot tell live from stored.
 *
 * Within a process, times never go back, and every free matches an earlier allocation.
 * Context: a source and its sinks run on one thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum lp_event_kind {
    LP_EVENT_ALLOCATION,
    LP_EVENT_FREE,     /* has the size and the stack of the allocation */
    LP_EVENT_SAMPLE,   /* a timer signal, and the CPU time that it stands for */
    LP_EVENT_CPU_TIME, /* time that was measured, not sampled: its stack is one of the catalog's markers */
};

struct lp_event {
    uint64_t time;    /* nanoseconds since the recording began */
    uint64_t address; /* of a block */
    uint64_t amount;  /* bytes or nanoseconds */
    uint32_t stack;
    uint32_t thread;
    uint8_t kind;
};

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

static inline void lp_outlet_put(struct lp_outlet *outlet, struct lp_event event) {
    outlet->events[outlet->count++] = event;
    if (outlet->count == LP_BATCH_SIZE)
        lp_outlet_flush(outlet);
}
