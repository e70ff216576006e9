/* The content of catalog blocks, as docs/capture-format.md describes it. Context: one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "profiler/event/catalog.h"

/* How much of a catalog has been written. */
struct lp_catalog_progress {
    size_t strings, modules, frames, stacks, resolved_frames, changed_processes, changed_threads, warnings, crashes;
    size_t zones, called_zones, locks, pools, unrecorded, inlined, deadlocks, marks, leak_facts;
    struct lp_recording recording;
};

/* For a catalog that lp_catalog_init() has just made: readers start from the same. */
struct lp_catalog_progress lp_catalog_progress_at_start(void);

/* Appends what is new, up to about one block's worth. False if there was nothing. */
bool lp_catalog_encode(const struct lp_catalog *catalog, struct lp_catalog_progress *progress, struct lp_buffer *out);

/* Appends a warning and the recording's facts, which depend on nothing else in the catalog. */
void lp_catalog_encode_last_word(const struct lp_recording *recording, const char *code, const char *message,
                                 struct lp_buffer *out);

/* False if the content makes no sense. The catalog is consistent either way. */
bool lp_catalog_decode(struct lp_catalog *catalog, struct lp_cursor in);
