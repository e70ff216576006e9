/* The feed for Tracy's viewer and tracy-capture. docs/tracy.md says what they are shown. */
#pragma once

#include "profiler/feed/server.h"
#include "profiler/feed/tracy/protocol.h"

extern const struct lp_feed_protocol lp_tracy_feed;
