#include "injector/linux/reaper.h"

#include <sys/wait.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "base/units.h"

enum {
    INTERVAL = 5 * LP_MILLISECOND
};

/* Any thread of the tracer's process may wait for a tracee. A stop is left for the tracer to take, and so is the first
 * thread, whose id passes to the one that calls exec. */
static void reap(uint32_t pid) {
    lp_proc_ids tids = lp_proc_list(pid);
    LP_VECTOR_EACH (tid, &tids) {
        siginfo_t info = {0};
        if (*tid != pid && waitid(P_PID, *tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid &&
            info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED)
            waitpid((pid_t)*tid, NULL, WNOHANG | __WALL);
    }
    LP_VECTOR_DEINIT(&tids);
}

static void *keep_reaping(void *context) {
    struct lp_reaper *reaper = context;
    for (;;) {
        uint64_t next = lp_os_now() + INTERVAL;
        struct timespec until = {(time_t)(next / LP_SECOND), (long)(next % LP_SECOND)};
        if (sem_clockwait(&reaper->end, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
        reap(reaper->pid);
    }
}

void lp_reaper_start(struct lp_reaper *reaper, uint32_t pid) {
    if (reaper->is_running)
        return;
    reaper->pid = pid;
    sem_init(&reaper->end, 0, 0);
    reaper->is_running = pthread_create(&reaper->thread, NULL, keep_reaping, reaper) == 0;
}

void lp_reaper_stop(struct lp_reaper *reaper) {
    if (!reaper->is_running)
        return;
    sem_post(&reaper->end);
    pthread_join(reaper->thread, NULL);
    sem_destroy(&reaper->end);
    reaper->is_running = false;
}
