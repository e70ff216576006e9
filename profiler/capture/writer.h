/* The sink that writes a capture. When it cannot go on, it ends the file cleanly, says why in the catalog's warnings,
 * and ignores the rest. Ownership: borrows the output and the catalog. Context: the source's thread. */
#pragma once

#include "profiler/capture/file.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

/* A smaller limit would leave no room for anything. */
enum {
    LP_CAPTURE_SIZE_LIMIT_MIN = 4096
};

struct lp_writer;

/* Leaves the file alone until the first flush. With a `max_size` of 0, only the disk's free space limits it. */
struct lp_writer *lp_writer_create(struct lp_capture_output *output, struct lp_catalog *catalog, uint64_t max_size);
void lp_writer_destroy(struct lp_writer *writer);

struct lp_sink *lp_writer_sink(struct lp_writer *writer);

/* Writes all that it has been given, and all that is new in the catalog. */
void lp_writer_flush(struct lp_writer *writer);

bool lp_writer_has_stopped(const struct lp_writer *writer);

/* The warning's message, or NULL if it has not stopped. Borrowed. */
const char *lp_writer_stop_reason(const struct lp_writer *writer);

/* Makes sure that the file still holds what was written; of a large one, only the size and the start are compared. If
 * something else has written over it, the output goes on in a temporary file, or else the writer stops and this returns
 * false. */
bool lp_writer_check_file(struct lp_writer *writer);

uint64_t lp_writer_size(const struct lp_writer *writer);
