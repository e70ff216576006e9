/* Records a running process. The caller becomes the collector, and a thread of its own attaches and keeps the time.
 * Context: the main thread of a process that has no others. */
#pragma once

#include "cli/recording_options.h"

struct lp_attachment {
    /* Borrowed, and filled in by the caller. */
    struct lp_recording_options *options;
    uint32_t pid;
    uint64_t duration; /* or 0 */
    bool takes_tree, forces;

    bool is_stuck; /* nothing was recorded, and the threads' stacks would show why */
    bool was_idle; /* it hardly ran while it was recorded */
};

/* Returns once the capture is finished and the summary printed. An error means that nothing was recorded. */
struct lp_error *lp_attachment_record(struct lp_attachment *attachment);
