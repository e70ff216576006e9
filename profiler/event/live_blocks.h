/* The blocks of one process that are allocated and not yet freed.
 *
 * Allocators hand out neighbouring addresses one after another, so the table is indexed by address, where a hash
 * would miss the cache on every event. Each 4 KiB page of the heap has an array of cells, just fine enough to keep its
 * blocks apart.
 *
 * Ownership: a zeroed table is empty, and owns its storage. Context: one thread at a time. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"
#include "base/map.h"

struct lp_block {
    uint64_t size;
    uint32_t stack;
};

enum {
    LP_HEAP_PAGE_BITS = 12,
    LP_HEAP_PAGE_MASK = (1 << LP_HEAP_PAGE_BITS) - 1,
    LP_CELL_SIZE_LARGE = (1 << (32 - LP_HEAP_PAGE_BITS)) - 1,
};

struct lp_block_cell {
    uint32_t place; /* the size plus one, or LP_CELL_SIZE_LARGE, above the offset in the page; 0 if the cell is empty */
    uint32_t stack;
};

struct lp_heap_page {
    uint64_t number;
    struct lp_block_cell *cells;
    uint32_t count;
    uint32_t shift; /* from an offset in the page to a cell */
};

struct lp_live_blocks {
    struct lp_heap_page *pages; /* open addressing; a page without cells is vacant */
    size_t page_count, page_capacity;
    struct lp_map large_sizes; /* by address */
};

/* The page's entry, or where it would go. pre: the table has pages. */
static inline struct lp_heap_page *lp_heap_page_of(const struct lp_live_blocks *blocks, uint64_t address) {
    /* Runs of neighbouring pages stay together. */
    uint64_t number = address >> LP_HEAP_PAGE_BITS;
    size_t mask = blocks->page_capacity - 1,
           at = (((number >> 2) * 0x9e3779b97f4a7c15U >> 32 << 2) + (number & 3)) & mask;
    while (LP_UNLIKELY(blocks->pages[at].number != number) && blocks->pages[at].cells)
        at = (at + 1) & mask;
    return &blocks->pages[at];
}

/* Old blocks are freed in no order, and each would be a miss of the cache. pre: the table has pages. */
static inline void lp_live_blocks_expect(const struct lp_live_blocks *blocks, uint64_t address) {
    const struct lp_heap_page *page = lp_heap_page_of(blocks, address);
    if (page->cells)
        __builtin_prefetch(&page->cells[(address & LP_HEAP_PAGE_MASK) >> page->shift]);
}

/* These two are false, with nothing changed, unless the block is small and its cell is as it should be. */
static inline bool lp_heap_page_add(struct lp_heap_page *page, uint64_t address, struct lp_block block) {
    uint32_t offset = address & LP_HEAP_PAGE_MASK;
    if (LP_UNLIKELY(!page->cells || page->cells[offset >> page->shift].place || block.size >= LP_CELL_SIZE_LARGE - 1))
        return false;
    page->cells[offset >> page->shift] =
        (struct lp_block_cell){(uint32_t)(block.size + 1) << LP_HEAP_PAGE_BITS | offset, block.stack};
    page->count++;
    return true;
}

static inline bool lp_heap_page_remove(struct lp_heap_page *page, uint64_t address, struct lp_block *ret) {
    if (LP_UNLIKELY(!page->cells))
        return false;
    uint32_t offset = address & LP_HEAP_PAGE_MASK;
    struct lp_block_cell *cell = &page->cells[offset >> page->shift];
    uint32_t size = (cell->place >> LP_HEAP_PAGE_BITS) - 1; /* it wraps if the cell is empty */
    if (LP_UNLIKELY((cell->place & LP_HEAP_PAGE_MASK) != offset || size >= LP_CELL_SIZE_LARGE - 1))
        return false;
    *ret = (struct lp_block){size, cell->stack};
    cell->place = 0;
    page->count--;
    return true;
}

bool lp_live_blocks_add_slowly(struct lp_live_blocks *blocks, uint64_t address, struct lp_block block);
bool lp_live_blocks_remove_large(struct lp_live_blocks *blocks, uint64_t address, struct lp_block *ret);

/* False, with nothing changed, if a block is live at this address already. */
static inline bool lp_live_blocks_add(struct lp_live_blocks *blocks, uint64_t address, struct lp_block block) {
    return LP_LIKELY(blocks->pages && lp_heap_page_add(lp_heap_page_of(blocks, address), address, block)) ||
           lp_live_blocks_add_slowly(blocks, address, block);
}

/* False if no block is live at this address. */
static inline bool lp_live_blocks_remove(struct lp_live_blocks *blocks, uint64_t address, struct lp_block *ret) {
    return blocks->pages && (LP_LIKELY(lp_heap_page_remove(lp_heap_page_of(blocks, address), address, ret)) ||
                             lp_live_blocks_remove_large(blocks, address, ret));
}

/* Whether a block starts at this address. */
bool lp_live_blocks_has(const struct lp_live_blocks *blocks, uint64_t address);

/* The block that holds the byte at `address`, and its start; false if there is none. Slow, unless the start is near. */
bool lp_live_blocks_find(const struct lp_live_blocks *blocks, uint64_t address, uint64_t *start, struct lp_block *ret);

/* In order of address. The table must not change meanwhile. */
void lp_live_blocks_each(const struct lp_live_blocks *blocks,
                         void (*visit)(void *context, uint64_t address, struct lp_block block), void *context);

/* Leaves the table empty and usable. */
void lp_live_blocks_deinit(struct lp_live_blocks *blocks);
