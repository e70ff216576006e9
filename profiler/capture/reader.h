/* The source that replays a capture. Its memory follows the live blocks and the distinct stacks, not the length of
 * the run. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/capture/block.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* Fills a fresh catalog, and gives every event to the outlet's sinks. A capture that is cut short or damaged is read
 * up to there and gets a warning; it is an error only if nothing at all can be read. `name` is for messages, and `fd`
 * stays the caller's. */
struct lp_error *lp_capture_read(int fd, const char *name, struct lp_catalog *catalog, struct lp_outlet *outlet);

/* Warns that the capture ends where its collector has got to. */
void lp_capture_note_growing(struct lp_catalog *catalog);

/* Warns that the capture cannot be read from `offset` on. If nothing came before, that is an error. */
struct lp_error *lp_capture_note_fault(struct lp_catalog *catalog, enum lp_block_result result, uint64_t offset,
                                       const char *name);
