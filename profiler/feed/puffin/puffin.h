/* Zones for puffin_viewer. */
#pragma once

#include "profiler/feed/server.h"

enum {
    LP_PUFFIN_PORT = 8585
};

extern const struct lp_feed_protocol lp_puffin_feed;
