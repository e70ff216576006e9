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

/* Leaves the file alone until the first flush. `max_size` is 0 for no limit. */
struct lp_writer *lp_writer_create(struct lp_capture_output *output, struct lp_catalog *catalog, uint64_t max_size);
void lp_writer_destroy(struct lp_writer *writer);

struct lp_sink *lp_writer_sink(struct lp_writer *writer);

/* Writes all that it has been given, and all that is new in the catalog. */
void lp_writer_flush(struct lp_writer *writer);

bool lp_writer_has_stopped(const struct lp_writer *writer);

uint64_t lp_writer_size(const struct lp_writer *writer);
