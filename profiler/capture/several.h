/* The source that replays several captures as one, side by side from their starts. The whole catalog, with its names,
 * comes before any event, so this also serves a sink that needs that of a single capture. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/event/catalog.h"

/* As lp_capture_read(). The captures must be files, and have been recorded with the same choices. */
struct lp_error *lp_captures_read(char *const *paths, size_t count, const struct lp_symbol_options *symbols,
                                  struct lp_catalog *catalog, struct lp_outlet *outlet);
