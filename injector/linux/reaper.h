/* Reaps the traced threads of a process that die, while their tracer cannot. A thread that calls exec waits until all
 * the others have been reaped, and keeps a lock for which PTRACE_SEIZE waits in turn.
 * Ownership: a started reaper owns a thread. Context: the tracing thread. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

struct lp_reaper {
    uint32_t pid;
    bool is_running;
    pthread_t thread;
    sem_t end;
};

/* Does nothing if it is running. pre: it was zeroed. */
void lp_reaper_start(struct lp_reaper *reaper, uint32_t pid);

/* Does nothing unless it is running. */
void lp_reaper_stop(struct lp_reaper *reaper);
