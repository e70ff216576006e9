/* The programs that the kernel saw start among a process's descendants, however they were started. Pids are the
 * collector's. Ownership: a zeroed log is empty, and owns its paths. Context: one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"

enum {
    LP_EXEC_NAME_MAX = 15
};

struct lp_exec {
    uint32_t pid;
    char name[LP_EXEC_NAME_MAX + 1]; /* the start of the file name that was passed to exec */
    char *path;                      /* of the executable, which for a script is its interpreter; or NULL */
    bool has_agent;                  /* it has mapped that */
    size_t next;                     /* the index of what its process turned into, or 0 */
};

struct lp_exec_log {
    LP_VECTOR(struct lp_exec) execs; /* in order of time */
    struct lp_map parent_of_pid;
    enum {
        LP_EXECS_NOT_SOUGHT,
        LP_EXECS_ALL_SEEN,
        LP_EXECS_PARTLY_LOST,
        LP_EXECS_NOT_TOLD /* perf events are forbidden */
    } state;
};

static inline void lp_exec_log_deinit(struct lp_exec_log *log) {
    LP_VECTOR_EACH (exec, &log->execs)
        free(exec->path);
    LP_VECTOR_DEINIT(&log->execs);
    lp_map_deinit(&log->parent_of_pid);
}
