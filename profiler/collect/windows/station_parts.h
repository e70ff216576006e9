/* What the files of the station share. Context: as for profiler/collect/station.h. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/windows/processes.h"
#include "profiler/collect/station.h"
#include "wire/windows/handshake.h"

struct lp_watched_process {
    struct lp_station *station;
    uint32_t pid;
    HANDLE process; /* which keeps the pid from being given out again */
    HANDLE wait, signpost;
};

struct lp_station {
    struct lp_settings settings;
    struct lp_address address;
    struct lp_arena *arena;
    HANDLE section, doorbell, progress;
    HANDLE signpost;

    HANDLE pipe, stop;
    pthread_t thread;
    bool is_open;

    pthread_mutex_t lock; /* for the rest */
    struct lp_map watched_of_pid;
    LP_VECTOR(struct lp_process_end) ends;
    size_t ends_taken;
    uint32_t last_ended; /* it stays watched until the collector has dealt with its end */
    LP_VECTOR(struct lp_control_order) orders;
};

/* What lp_control() sends. */
struct lp_control_message {
    struct lp_hello hello;
    uint32_t kind, pid;
    char text[LP_MARK_SIZE_MAX + 1];
};

/* Each process that a collector has to do with has a small section, named after its pid, with the name of the pipe. */
#define LP_SIGNPOST_FORMAT "limpet-process-%u"

/* NULL if there is one already. */
HANDLE lp_signpost_create(const struct lp_station *station, uint32_t pid);

/* Picks the address, and makes the pipe. */
struct lp_error *lp_door_init(struct lp_station *station);

/* The station's thread. */
void *lp_door_attend(void *station);

void lp_watch_deinit(struct lp_station *station);

/* Reports the end with pid 0. Context: any thread. */
void lp_station_dismiss(struct lp_station *station);
