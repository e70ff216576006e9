/* The short way through profiler/collect/heap/blocks.h, for a run of allocations and frees that need nothing more than
 * a cell of the table and an event. Context: the collector's thread. */
#pragma once

#include "profiler/collect/image.h"

/* Reads the stream's records up to the ticks of `limit`, and stops before the first that is not of that kind. */
void lp_read_plain_blocks(struct lp_image *image, struct lp_stream *stream, uint64_t limit);
