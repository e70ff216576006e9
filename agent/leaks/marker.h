/* Follows pointers from block to block. A pointer to any byte of a block counts.
 * Ownership: borrows its arrays. Context: the scanning thread, with the others parked. */
#pragma once

#include "agent/guest.h"
#include "wire/leaks.h"

/* Any other mark is the index of the block's leader, plus LP_MARK_LOST. */
enum {
    LP_MARK_UNSEEN,
    LP_MARK_REACHED,
    LP_MARK_LOST
};

struct lp_marker {
    const struct lp_scanned_block *blocks;
    size_t count;
    uintptr_t *signposts;      /* where each group of blocks starts: few enough to stay in the cache */
    uint32_t *marks, *pending; /* each as long as the blocks */
    size_t pending_count;
    uint32_t mark; /* what is found gets this */

    /* Calls lp_mark_words() for the parts of a block that can be read. */
    void (*scan_block)(struct lp_marker *marker, struct lp_range range);
};

/* How much zeroed memory a marker needs beside its blocks. */
size_t lp_marker_room(size_t count);

/* `blocks` are in order of address. The caller sets `scan_block`. */
void lp_marker_init(struct lp_marker *marker, const struct lp_scanned_block *blocks, size_t count, void *room);

/* The first block that ends after `address`, or the count. */
size_t lp_first_block_after(const struct lp_scanned_block *blocks, size_t count, uintptr_t address);

/* With `is_allocators`, the words are glibc's own, and one that leads to the header of the next chunk does not count:
 * that header shares its first word with the block before. */
void lp_mark_words(struct lp_marker *marker, struct lp_range words, bool is_allocators);

/* Marks all that can be reached from what has been marked, and then groups the rest under leaders. */
void lp_marker_finish(struct lp_marker *marker);

/* pre: the block is lost. */
uint32_t lp_marker_leader(struct lp_marker *marker, uint32_t index);
