/* Notices when processes end, though they are not the collector's children.
 * Ownership: owns the descriptors that it polls.
 * Context: any thread; lp_watch_check() on one only. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vector.h"
#include "profiler/collect/station.h"

struct lp_watch {
    int poll_fd;          /* readable when lp_watch_check() has work */
    pthread_mutex_t lock; /* guards the rest */
    struct lp_map fd_of_pid;
    LP_VECTOR(uint32_t) unwatchable; /* those that have no pidfd, and are asked after from time to time */
    uint32_t launched_pid;
    LP_VECTOR(struct lp_process_end) ends;
    size_t ends_taken;
};

/* False if descriptors have run out. Needs lp_watch_deinit() either way. */
bool lp_watch_init(struct lp_watch *watch);
void lp_watch_deinit(struct lp_watch *watch);

/* Does not block. Returns whether any ends are waiting to be taken. */
bool lp_watch_check(struct lp_watch *watch);
