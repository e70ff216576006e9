/* Turns what an image's allocators do into matched events. Context: the collector's thread. */
#pragma once

#include "profiler/collect/image.h"

static inline void lp_emit_block(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind,
                                 uint32_t pool, uint64_t address, struct lp_block block) {
    lp_image_emit(image, lane, (struct lp_event){0, address, block.size, block.stack, 0, (uint8_t)kind, pool});
}

/* A free that matches nothing is dropped, and gives false: a forked child inherits blocks that it did not allocate. */
static inline bool lp_block_free(struct lp_image *image, const struct lp_lane *lane, uint32_t pool, uint64_t address) {
    struct lp_block block;
    bool is_live = lp_live_blocks_remove(&image->blocks[pool], address, &block);
    if (LP_UNLIKELY(image->scan.watches_blocks) && pool == LP_POOL_HEAP)
        lp_leak_scan_note_free(image, address, is_live ? &block : NULL);
    if (LP_UNLIKELY(!is_live))
        return false;
    if (LP_UNLIKELY(lp_image_has_block_notes(image)) && pool == LP_POOL_HEAP) {
        lp_arenas_forget_block(&image->arenas, address);
        lp_map_remove(&image->usable_sizes, address);
    }
    lp_emit_block(image, lane, LP_EVENT_FREE, pool, address, block);
    return true;
}

/* For a block that is large, the first in its page, or at the address of a live one. */
void lp_block_add_slowly(struct lp_image *image, const struct lp_lane *lane, uint32_t pool, uint64_t address,
                         struct lp_block block);

/* One that comes too late for the start of a pause is dropped, since its free might not be reported. */
static inline void lp_block_allocate(struct lp_image *image, struct lp_lane *lane, uint32_t pool, uint64_t address,
                                     struct lp_block block) {
    if (LP_UNLIKELY(image->collection->is_paused))
        return;
    const struct lp_live_blocks *blocks = &image->blocks[pool];
    if (LP_UNLIKELY(!blocks->pages || !lp_heap_page_add(lp_heap_page_of(blocks, address), address, block)))
        lp_block_add_slowly(image, lane, pool, address, block);
    if (LP_UNLIKELY(image->scan.watches_blocks) && pool == LP_POOL_HEAP)
        lp_leak_scan_note_allocation(image, lane, address);
    lp_image_show_zones(image, lane);
    lp_emit_block(image, lane, LP_EVENT_ALLOCATION, pool, address, block);
}

/* A realloc has released the block that it was given. */
static inline void lp_block_resized(struct lp_image *image, struct lp_lane *lane, uint32_t pool) {
    lp_block_free(image, lane, pool, lane->resizing[pool]);
    lane->resizing[pool] = 0;
}
