/* Finds the processes that have memory which passes the hooks, and says so in their entries of the catalog.
 * Ownership: the collection's check owns each image's, which can outlast its image. Context: the collector's thread;
 * whatever may take long is done by a worker. */
#pragma once

#include "profiler/collect/memory/footprint.h"
#include "profiler/collect/memory/recogniser.h"

struct lp_image;
struct lp_collection;

struct lp_image_memory {
    uint32_t process, pid;
    struct lp_footprint footprint;
    lp_module_uses modules;
    uint64_t tls_size;                          /* the loader maps the main thread's storage before the agent starts */
    uint64_t thread_count, parent_thread_count; /* at once; the second of all that it was forked from */
    bool has_moved_break;                       /* other than by its hooked allocator */
    bool lacks_records;                         /* so that nothing can be said of amounts */
    bool lacks_earlier;                         /* its memory from before the recording has yet to be listed */
    bool is_forked;
    struct lp_page_reading *pending, *worst; /* or NULL */
    uint64_t anonymous, read_anonymous;      /* how much is resident, and was at the latest reading */
    bool has_run;                            /* since that reading */
    uint64_t read_at, next_reading_at, judged_at;
    uint64_t judged_bytes; /* then */
};

/* A zeroed one is ready. */
struct lp_unseen_check {
    struct lp_recogniser recogniser;
    struct lp_worker page_reader;
    LP_VECTOR(struct lp_image_memory *) ended; /* they wait for a worker */
    uint64_t allowance_per_thread;
};

/* These two create and give up the image's `memory`. The second comes once its ending is known. */
void lp_unseen_begin_image(struct lp_image *image);
void lp_unseen_end_image(struct lp_image *image);

/* pre: the parent's records have been read up to the fork. */
void lp_unseen_inherit(struct lp_image *child, const struct lp_image *parent);

/* Both when it is loaded, and when it gets its hooks. */
void lp_unseen_note_module(struct lp_image *image, const struct lp_mapping *module, uint64_t tls_size);

/* The code at `caller` has taken anonymous memory or reserved addresses, outside any hooked allocator. */
void lp_unseen_note_mapping(struct lp_image *image, uint64_t caller, uint64_t size);

/* Whether the worker has finished reading the image's pages. To be asked before the clock is read for a drain. */
bool lp_unseen_has_reading(const struct lp_image *image);

/* After that drain, if it shows that the process was still the same program. `anonymous` is 0 if it has not run. */
void lp_unseen_follow(struct lp_image *image, uint64_t anonymous, bool has_reading);

/* Judges those of the ended images that the workers are done with. */
void lp_unseen_catch_up(struct lp_collection *collection);

/* Waits for the workers, judges the rest, adds the warnings, and releases the check. pre: every image has ended. */
void lp_unseen_finish(struct lp_collection *collection);
