/* Gives an exiting agent its live blocks, and turns its verdict into events. Each function that reads a record is false
 * if that makes no sense. Ownership: a zeroed scan is ready, and owns its storage.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "profiler/collect/heap/inheritance.h"
#include "profiler/collect/heap/scan_helper.h"
#include "profiler/event/live_blocks.h"
#include "wire/arena.h"
#include "wire/leaks.h"

struct lp_image;
struct lp_lane;

/* Of a recording. */
struct lp_shared_leak_state {
    struct lp_forks forks;
    struct lp_scan_helper helper;
    struct lp_map known_callees; /* by frame and name */
};

struct lp_leak_scan {
    bool watches_blocks;         /* each allocation and free of the heap is to be noted */
    bool has_older_blocks;       /* in a forked child, and after an attach */
    struct lp_live_blocks freed; /* then: the largest block that has been freed at each address */
    struct lp_inheritance inheritance;

    bool has_annotations;
    struct lp_map ignored;          /* by the address of a block, or of what may be inside an inherited one */
    struct lp_map ignoring_threads; /* those between __lsan_disable() and __lsan_enable() */
    struct lp_buffer suppressions;  /* the parts that have come so far */

    lp_block_list blocks; /* as LP_REQUEST_BLOCKS has them */
    size_t live_count;
    lp_block_list segments; /* as LP_REQUEST_SEGMENTS has them */
    LP_VECTOR(struct lp_lost_block) lost;
    struct lp_buffer proc_file;
    bool has_begun, is_refused, lists_all;
};

/* pre: as for lp_fork_claim(). */
void lp_leak_scan_init(struct lp_image *image);

/* pre: the image still has its live blocks. */
void lp_leak_scan_deinit(struct lp_image *image);
void lp_shared_leak_state_deinit(struct lp_shared_leak_state *state);

static inline void lp_leak_scan_update_watch(struct lp_leak_scan *scan) {
    scan->watches_blocks = scan->has_older_blocks || scan->has_annotations || scan->inheritance.unlisted.count > 0;
}

/* Each follows the change in the table of live blocks. `block` is NULL if that lacked it. */
void lp_leak_scan_note_allocation(struct lp_image *image, const struct lp_lane *lane, uint64_t address);
void lp_leak_scan_note_free(struct lp_image *image, uint64_t address, const struct lp_block *block);

/* A program that has been told a block's usable size may use all of that. */
uint64_t lp_size_to_scan(const struct lp_image *image, uint64_t address, uint64_t size);

/* Whether the table has every block that the image itself has allocated and not freed. */
bool lp_leaks_knows_own_blocks(const struct lp_image *image);

bool lp_leaks_read_note(struct lp_image *image, const struct lp_lane *lane, const struct lp_leak_record *note);
bool lp_leaks_answer(struct lp_image *image, const struct lp_lane *lane, const struct lp_leak_record *request);
bool lp_leaks_read(struct lp_image *image, const struct lp_lost_blocks_record *record);
bool lp_leaks_end_scan(struct lp_image *image, const struct lp_lane *lane, uint32_t result);

/* Warns if there has been no scan. pre: the process's ending is in the catalog. */
void lp_leaks_finish(struct lp_image *image);
