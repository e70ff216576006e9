/* The agent does not send a program's folder here, so no log can be found. */
#include "profiler/collect/harness_log.h"

struct lp_harness_log lp_harness_log_read(struct lp_harness_run run) {
    (void)run;
    return (struct lp_harness_log){0};
}
