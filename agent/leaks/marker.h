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

/* Pointers are looked for in rare places and shapes only if some block has not been reached otherwise. */
enum lp_pass {
    LP_PASS_FIRST,    /* lp_mark_words() */
    LP_PASS_AGAIN,    /* lp_mark_disguised(), over what the first has read */
    LP_PASS_THOROUGH, /* both */
};

struct lp_marker {
    const struct lp_scanned_block *blocks;
    size_t count;
    uintptr_t *signposts;      /* where each group of blocks starts: few enough to stay in the cache */
    uint32_t *marks, *pending; /* each as long as the blocks */
    size_t pending_count;
    uint32_t mark; /* what is found gets this */
    bool has_met_other_group;
    enum lp_pass pass;
    struct lp_range unseen;  /* after the first pass: the span of the blocks that it has not reached */
    struct lp_range watched; /* lp_mark_disguised() lowers its end to the lowest address in it that it meets */

    const struct lp_scanned_block *segments; /* as LP_REQUEST_SEGMENTS has them */
    size_t segment_count;

    /* Marks from the parts of a block that can be read. */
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

void lp_mark_value(struct lp_marker *marker, uintptr_t value);

/* Finds pointers that have a tag in their high bits, are not aligned, or lead to one of `segments`.
 * pre: lp_marker_begin_again() has succeeded. */
void lp_mark_disguised(struct lp_marker *marker, struct lp_range bytes);

/* Whether one of the words leads to a block that has not been reached. */
bool lp_leads_to_unseen(const struct lp_marker *marker, struct lp_range words);

/* Marks all that can be reached from what has been marked. */
void lp_marker_follow(struct lp_marker *marker);

/* Ends the first pass. False if that has reached every block. */
bool lp_marker_begin_again(struct lp_marker *marker);

/* Reads the reached blocks again, and follows what is new. From then on the marker is thorough. */
void lp_marker_follow_again(struct lp_marker *marker);

/* Groups the blocks that cannot be reached under leaders. */
void lp_marker_finish(struct lp_marker *marker);

/* pre: the block is lost. */
uint32_t lp_marker_leader(struct lp_marker *marker, uint32_t index);
