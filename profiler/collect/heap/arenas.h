/* The blocks of an image that are in an arena (wire/heap_role.h), which the program can free all at once.
 * Ownership: a zeroed one is empty, and owns its storage. Context: the collector's thread. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "wire/records.h"

struct lp_image;
struct lp_lane;

struct lp_arenas {
    struct lp_map arena_of_handle, arena_of_block;
};

void lp_arenas_deinit(struct lp_arenas *arenas);

/* Takes any change but LP_BLOCK_IS_USABLE. False if the record makes no sense. pre: the outlet is switched to the
 * image.
 */
bool lp_arenas_change(struct lp_image *image, const struct lp_lane *lane, const struct lp_block_note_record *record);

/* A handle of the block's arena, or 0. */
uint64_t lp_arena_of_block(const struct lp_arenas *arenas, uint64_t address);

/* Does nothing if the block is in an arena already, or is not live. */
void lp_arenas_add_block(struct lp_image *image, uint64_t address, uint64_t handle);

/* The block has been freed. */
void lp_arenas_forget_block(struct lp_arenas *arenas, uint64_t address);
