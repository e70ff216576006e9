/* The live source: reads the agents' rings until the program has ended, and writes the capture.
 * Context: one thread, in a process whose signals and terminal are not the program's. */
#pragma once

#include "profiler/capture/writer.h"
#include "profiler/collect/expected.h"
#include "profiler/collect/station.h"
#include "profiler/collect/zone_socket/inbox.h"
#include "profiler/event/event.h"
#include "profiler/symbols/resolver.h"

struct lp_collector_plan {
    uint32_t root_pid; /* the station must be watching it; 0 if there is only the zone socket */
    const char *root_program;
    bool root_is_loaded; /* it is known to run, so the capture can begin at once */
    /* For a root that is attached to. It is called once the rings have been read for the last time. */
    struct lp_detacher {
        void (*detach)(void *context, struct lp_catalog *catalog);
        void *context;
    } detacher;
    struct lp_capture_output *output;
    uint64_t max_size; /* or 0 */
    bool waits_for_children;
    uint32_t pause_reasons; /* at the start */
    const struct lp_symbol_options *symbols;
    lp_obstacle_finder *find_obstacle;
    struct lp_hook_planner planner;
    void (*note_unhooked)(void *context, struct lp_catalog *catalog); /* at the end, with the planner's context */
    const char *const *pools;                                         /* the names of the user's, up to a NULL */
    bool records_zones, records_frames, records_switches;
    uint64_t min_zone;
    struct lp_sink *extra_sink; /* or NULL */
    struct lp_progress progress;
    struct {
        void (*call)(void *context, const struct lp_writer *writer); /* once the writer has stopped, no agent waits */
        void *context;
    } after_flush;
    struct {
        void (*tell_of_capture)(void *context); /* once the file is this recording's; NULL if none will follow it */
        void *context;
    } watchers;
    struct {
        struct lp_zone_inbox *inbox;    /* or NULL */
        void (*dismiss)(void *context); /* returns once every client has said farewell */
        void *context;
    } clients;
};

struct lp_collector;

/* Call it before the station is opened.
 * Ownership: borrows the station, the fresh catalog and all that the plan points to. */
struct lp_collector *lp_collector_create(struct lp_station *station, struct lp_catalog *catalog,
                                         const struct lp_collector_plan *plan);

/* Returns once the capture is finished. The catalog's frames are then all resolved. */
void lp_collector_run(struct lp_collector *collector);

/* Makes that return soon. Any thread may call this. */
void lp_collector_stop(struct lp_collector *collector);

/* Gives or takes away LP_PAUSED_FOR_VIEWER, and returns once that is in effect or the recording is over.
 * Context: any thread but the collector's, and one at a time. */
void lp_collector_await_viewer(struct lp_collector *collector, bool awaits);

/* Whether the user has asked limpet to wait no longer. It sleeps for a moment if not. pre: the program has ended. */
bool lp_collector_is_dismissed(struct lp_collector *collector);

/* Returns once the program has ended, which is later than that if the capture could not go on. */
void lp_collector_await_root(struct lp_collector *collector);

/* Borrowed. */
struct lp_writer *lp_collector_writer(const struct lp_collector *collector);

void lp_collector_destroy(struct lp_collector *collector);
