/* Gives an exiting agent its live blocks, and turns its verdict into events. Each function that reads a record is false
 * if that makes no sense. Ownership: a zeroed scan is ready, and owns its storage.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "profiler/event/live_blocks.h"
#include "wire/arena.h"
#include "wire/leaks.h"

struct lp_image;
struct lp_lane;

struct lp_listed_block {
    uint64_t address, size;
    uint32_t stack;
};

struct lp_leak_scan {
    bool notes_frees;            /* in a forked child, and after an attach */
    struct lp_live_blocks freed; /* the largest block that has been freed at each address */

    LP_VECTOR(struct lp_listed_block) blocks; /* the live ones, and then the freed ranges */
    size_t live_count;
    LP_VECTOR(struct lp_lost_block) lost;
    bool has_begun, is_refused;
};

void lp_leak_scan_deinit(struct lp_leak_scan *scan);

void lp_leak_scan_note_free(struct lp_leak_scan *scan, uint64_t address, struct lp_block block);

bool lp_leaks_answer(struct lp_image *image, struct lp_mailbox *mailbox,
                     const struct lp_blocks_request_record *request);
bool lp_leaks_read(struct lp_image *image, const struct lp_lost_blocks_record *record);
bool lp_leaks_end_scan(struct lp_image *image, const struct lp_lane *lane, uint32_t result);

/* Warns if there has been no scan. pre: the process's ending is in the catalog. */
void lp_leaks_finish(struct lp_image *image);
