/* A file for puffin_viewer. Context: any thread. */
#pragma once

#include <stdio.h>

#include "profiler/capture/follower.h"
#include "profiler/feed/options.h"

struct lp_puffin_export {
    const struct lp_feed_options *options;
    FILE *(*open)(void *context); /* called before the first frame; NULL if that fails */
    void *context;
    uint64_t frame_count;
};

/* Writes the process that a viewer would be shown, as far as the capture goes. Borrows the descriptor. */
struct lp_error *lp_export_puffin(struct lp_puffin_export *job, int capture, const char *name);
