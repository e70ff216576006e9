/* The blocks that a forked child starts with. To copy the parent's at each fork would be wasted on the many children
 * that call exec. So the parent logs its changes from then on, and the list is made only once the child needs it, the
 * log has grown long, or the parent ends.
 * Ownership: zeroed ones are ready. A fork belongs to the recording until its child claims it.
 * Context: the collector's thread. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "profiler/event/live_blocks.h"

struct lp_image;
struct lp_fork;

struct lp_listed_block {
    uint64_t address, size;
    uint32_t stack;
    bool is_inherited;
};

typedef LP_VECTOR(struct lp_listed_block) lp_block_list;
typedef LP_VECTOR(struct lp_fork *) lp_fork_list;

/* Of a recording. */
struct lp_forks {
    lp_fork_list unclaimed;
    size_t listed_count; /* of blocks, in all lists */
};

/* Of an image, as a child and as a parent. */
struct lp_inheritance {
    struct lp_fork *origin;     /* or NULL */
    struct lp_map freed_before; /* by the address of an inherited block: the first fork that lacks it */

    uint32_t fork_count;
    lp_fork_list unlisted;
    LP_VECTOR(struct lp_logged_change) log;
};

/* A thread of the parent is about to fork, and has done so. The number is the agent's. */
void lp_fork_begin(struct lp_image *parent, uint32_t number);
void lp_fork_end(struct lp_image *parent, uint32_t number);

/* pre: the parent's records have been read up to the child's start. */
void lp_fork_claim(struct lp_image *child);

/* Each follows the change in the table of live blocks. The last is for a block that the table lacks. */
void lp_inheritance_note_allocation(struct lp_image *image, uint64_t address);
void lp_inheritance_note_free(struct lp_image *image, uint64_t address, struct lp_block block);
void lp_inheritance_note_unknown_free(struct lp_image *image, uint64_t address);

/* Adds the inherited blocks that remain to the image's own, in order of address. False if they are unknown. */
bool lp_inheritance_add_blocks(struct lp_image *image, lp_block_list *blocks);

/* pre: the image still has its live blocks. */
void lp_inheritance_deinit(struct lp_image *image);

/* pre: every image has been destroyed. */
void lp_forks_deinit(struct lp_forks *forks);
