/* A made-up recording that keeps to the event model's rules, and a sink that keeps what it is given. */
#pragma once

#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

typedef LP_VECTOR(struct lp_event) event_list;

/* Fills a fresh catalog with a few processes, threads and stacks, and sends `count` events to the outlet. */
void play_random_run(uint64_t seed, size_t count, struct lp_catalog *catalog, struct lp_outlet *outlet);

struct keeper {
    struct lp_sink sink;
    event_list events;
    size_t processes_ended;
};

static inline void keep_events(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    (void)process;
    for (size_t i = 0; i < count; i++)
        LP_VECTOR_PUSH(&((struct keeper *)sink)->events, events[i]);
}

static inline void keep_end(struct lp_sink *sink, uint32_t process) {
    (void)process;
    ((struct keeper *)sink)->processes_ended++;
}

#define NEW_KEEPER ((struct keeper){.sink = {keep_events, keep_end}})
