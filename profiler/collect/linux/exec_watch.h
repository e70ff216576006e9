/* Fills an exec log from perf's records of forks, execs and mappings. The kernel writes those in the course of each
 * call, so no program is too brief for them.
 * Ownership: a watch owns its descriptors. Context: any thread, once it is open. */
#pragma once

#include <pthread.h>

#include "profiler/collect/exec_log.h"
#include "profiler/collect/linux/perf_ring.h"

struct lp_exec_watch {
    int poll_fd;          /* readable when lp_exec_watch_read() should be called; or -1 */
    pthread_mutex_t lock; /* guards the rest */
    LP_VECTOR(struct lp_perf_ring) rings;
    struct lp_exec_log log;
    struct lp_map latest_of_pid; /* the place of its latest exec in the log, plus one */
};

void lp_exec_watch_init(struct lp_exec_watch *watch);
void lp_exec_watch_deinit(struct lp_exec_watch *watch);

/* Follows the process, which must have one thread. A forked child takes the watch over by calling this again. */
void lp_exec_watch_open(struct lp_exec_watch *watch, uint32_t pid);

/* For that child's parent, in place of the deinit. The rings stay mapped, since the child may not have them yet. */
void lp_exec_watch_leave(struct lp_exec_watch *watch);

void lp_exec_watch_read(struct lp_exec_watch *watch);

/* Ends the watch. The caller releases the log. */
struct lp_exec_log lp_exec_watch_finish(struct lp_exec_watch *watch);
