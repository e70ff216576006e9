/* The collector's parent. It reports the collector's death, saves its capture then, and speaks for it on a stderr that
 * must not be held open. Context: one thread at a time, with all signals blocked. */
#pragma once

#include <sys/types.h>

#include "cli/linux/shared_stderr.h"
#include "profiler/capture/file.h"

struct lp_monitor {
    /* Filled in by the caller. */
    uint32_t program;
    enum {
        LP_STDERR_KEPT, /* the collector writes to it itself */
        LP_STDERR_FOR_SUMMARY,
        LP_STDERR_FOR_WARNINGS
    } stderr_use;

    /* Any thread may set these. */
    _Atomic bool program_has_ended, must_stop;

    pid_t collector;
    int status_fd, text_fd; /* from the collector */
    struct lp_shared_stderr shared_stderr;
    uint64_t oom_kills;

    struct lp_capture_output capture; /* for reading; without a descriptor until this run has written to it */
    bool capture_is_finished, capture_is_lost, collector_is_done;
    char *death; /* such as "ran out of memory"; NULL unless the collector has ended before it was done */
};

/* Like fork(). The parent needs lp_monitor_deinit() even if it fails, which counts as the collector's death. The child
 * reports by lp_recorder_report(). */
pid_t lp_monitor_fork(struct lp_monitor *monitor);

/* For the child: from here on its stderr leads to the monitor, if that was asked for. */
void lp_monitor_redirect_stderr(void);

/* Returns once the collector has ended, which it leaves unreaped, or soon after `must_stop` is set. With
 * LP_STDERR_FOR_SUMMARY it also waits for `program_has_ended`. */
void lp_monitor_run(struct lp_monitor *monitor);

/* After the collector's death: does for its capture what it would have done at the program's end. */
void lp_monitor_recover_capture(struct lp_monitor *monitor);

void lp_monitor_deinit(struct lp_monitor *monitor);
