/* The sites whose live bytes keep rising. A site is known only once its frames have names, so the trend of a process
 * that has ended waits until then. Ownership: a zeroed one is empty, and owns its storage. Context: one thread. */
#pragma once

#include "profiler/analysis/growth/trend.h"
#include "profiler/analysis/sites.h"

struct lp_stack_gain {
    uint32_t stack;
    uint64_t bytes;
};

struct lp_growing_site {
    uint32_t process;
    uint32_t stack;       /* the one of the site's that has gained most */
    uint64_t bytes, time; /* of its rise in the latter half */
    uint64_t step, count;
    uint64_t floors[LP_TREND_STEPS];
    LP_VECTOR(struct lp_stack_gain) gains; /* of those of its stacks that have risen in the latter half */
};

struct lp_growth {
    LP_VECTOR(struct lp_growing_site) sites; /* after lp_growth_finish(), the greatest rise first */
    bool has_judged;                         /* some process has run for long enough */
    uint64_t heap_interval;                  /* if the heap is sampled, a rise must be beyond its error */
    LP_VECTOR(struct lp_waiting_trend) waiting;
    size_t first_waiting, frames_named;
    struct lp_sites finder;
};

/* Takes the floors of a process that has ended, or been followed for as long as it will be. */
void lp_growth_add(struct lp_growth *growth, uint32_t process, struct lp_trend *trend, bool has_exited);

/* pre: the frames are resolved. */
void lp_growth_finish(struct lp_growth *growth);

void lp_growth_deinit(struct lp_growth *growth);
