/* The source that replays a capture. Its memory follows the live blocks and the distinct stacks, not the length of
 * the run. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* Fills a fresh catalog, and gives every event to the outlet's sinks. A capture that is cut short or damaged is read
 * up to there and gets a warning; it is an error only if nothing at all can be read. `name` is for messages, and `fd`
 * stays the caller's. */
struct lp_error *lp_capture_read(int fd, const char *name, struct lp_catalog *catalog, struct lp_outlet *outlet);
