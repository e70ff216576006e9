#include "profiler/event/live_blocks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/vector.h"

enum {
    FIRST_SHIFT = 10
};

static size_t cell_count(uint32_t shift) {
    return (size_t)1 << (LP_HEAP_PAGE_BITS - shift);
}

/* Empty pages are dropped only here, because a page that has just been emptied is usually filled again. */
static void rebuild_pages(struct lp_live_blocks *blocks) {
    struct lp_heap_page *old = blocks->pages;
    size_t old_capacity = blocks->page_capacity;
    blocks->page_count = 0;
    for (size_t i = 0; i < old_capacity; i++)
        blocks->page_count += old[i].count > 0;
    for (blocks->page_capacity = 64; blocks->page_capacity < blocks->page_count * 3;)
        blocks->page_capacity *= 2;

    blocks->pages = lp_allocate(blocks->page_capacity, sizeof *blocks->pages);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].count > 0)
            *lp_heap_page_of(blocks, old[i].number << LP_HEAP_PAGE_BITS) = old[i];
        else
            free(old[i].cells);
    }
    free(old);
}

static struct lp_heap_page *find_or_add_page(struct lp_live_blocks *blocks, uint64_t address) {
    if (blocks->page_count * 2 >= blocks->page_capacity)
        rebuild_pages(blocks);
    struct lp_heap_page *page = lp_heap_page_of(blocks, address);
    if (!page->cells) {
        *page = (struct lp_heap_page){.number = address >> LP_HEAP_PAGE_BITS, .shift = FIRST_SHIFT};
        page->cells = lp_allocate(cell_count(page->shift), sizeof *page->cells);
        blocks->page_count++;
    }
    return page;
}

static void refine(struct lp_heap_page *page, uint32_t shift) {
    struct lp_block_cell *cells = lp_allocate(cell_count(shift), sizeof *cells);
    for (size_t i = 0; i < cell_count(page->shift); i++)
        if (page->cells[i].place)
            cells[(page->cells[i].place & LP_HEAP_PAGE_MASK) >> shift] = page->cells[i];
    free(page->cells);
    page->cells = cells;
    page->shift = shift;
}

bool lp_live_blocks_add_slowly(struct lp_live_blocks *blocks, uint64_t address, struct lp_block block) {
    struct lp_heap_page *page = find_or_add_page(blocks, address);
    uint32_t offset = address & LP_HEAP_PAGE_MASK, taken = page->cells[offset >> page->shift].place;
    if (taken) {
        /* Cells as wide as the distance to this neighbour will suit the blocks that come after it too. */
        uint32_t distance = (uint32_t)abs((int)(taken & LP_HEAP_PAGE_MASK) - (int)offset);
        if (distance == 0)
            return false;
        refine(page, 31U - (uint32_t)__builtin_clz(distance));
    }

    bool is_large = block.size >= LP_CELL_SIZE_LARGE - 1;
    if (is_large)
        lp_map_put(&blocks->large_sizes, address, block.size);
    uint32_t size = is_large ? LP_CELL_SIZE_LARGE : (uint32_t)block.size + 1;
    page->cells[offset >> page->shift] = (struct lp_block_cell){size << LP_HEAP_PAGE_BITS | offset, block.stack};
    page->count++;
    return true;
}

bool lp_live_blocks_remove_large(struct lp_live_blocks *blocks, uint64_t address, struct lp_block *ret) {
    uint64_t size = lp_map_remove(&blocks->large_sizes, address);
    if (!size)
        return false;
    struct lp_heap_page *page = lp_heap_page_of(blocks, address);
    struct lp_block_cell *cell = &page->cells[(address & LP_HEAP_PAGE_MASK) >> page->shift];
    *ret = (struct lp_block){size, cell->stack};
    cell->place = 0;
    page->count--;
    return true;
}

static struct lp_block block_in(const struct lp_live_blocks *blocks, const struct lp_block_cell *cell,
                                uint64_t address) {
    uint32_t size = cell->place >> LP_HEAP_PAGE_BITS;
    return (struct lp_block){size == LP_CELL_SIZE_LARGE ? lp_map_get(&blocks->large_sizes, address) : size - 1,
                             cell->stack};
}

/* The last block of the page that starts at or before `address`. */
static bool find_in_page(const struct lp_live_blocks *blocks, uint64_t address, uint64_t *start, struct lp_block *ret) {
    const struct lp_heap_page *page = lp_heap_page_of(blocks, address);
    uint32_t offset = address & LP_HEAP_PAGE_MASK;
    for (size_t i = page->count ? (offset >> page->shift) + 1 : 0; i-- > 0;) {
        uint32_t place = page->cells[i].place;
        if (!place || (place & LP_HEAP_PAGE_MASK) > offset)
            continue;
        *start = address - offset + (place & LP_HEAP_PAGE_MASK);
        *ret = block_in(blocks, &page->cells[i], *start);
        return true;
    }
    return false;
}

bool lp_live_blocks_has(const struct lp_live_blocks *blocks, uint64_t address) {
    uint64_t start;
    return blocks->pages && find_in_page(blocks, address, &start, &(struct lp_block){0}) && start == address;
}

bool lp_live_blocks_find(const struct lp_live_blocks *blocks, uint64_t address, uint64_t *start, struct lp_block *ret) {
    if (!blocks->pages)
        return false;
    for (uint64_t at = address; address - at <= LP_CELL_SIZE_LARGE; at = (at & ~(uint64_t)LP_HEAP_PAGE_MASK) - 1)
        if (find_in_page(blocks, at, start, ret))
            return address - *start < ret->size;
    LP_MAP_EACH (large, &blocks->large_sizes)
        if (address - large->key < large->value)
            return find_in_page(blocks, large->key, start, ret);
    return false;
}

static int compare_pages(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_heap_page *)a)->number, ((const struct lp_heap_page *)b)->number);
}

void lp_live_blocks_each(const struct lp_live_blocks *blocks,
                         void (*visit)(void *context, uint64_t address, struct lp_block block), void *context) {
    LP_VECTOR(struct lp_heap_page) pages = {0};
    for (size_t at = 0; at < blocks->page_capacity; at++)
        if (blocks->pages[at].count > 0)
            LP_VECTOR_PUSH(&pages, blocks->pages[at]);
    LP_VECTOR_SORT(&pages, compare_pages);
    LP_VECTOR_EACH (page, &pages) {
        for (size_t i = 0; i < cell_count(page->shift); i++) {
            uint64_t address = page->number << LP_HEAP_PAGE_BITS | (page->cells[i].place & LP_HEAP_PAGE_MASK);
            if (page->cells[i].place)
                visit(context, address, block_in(blocks, &page->cells[i], address));
        }
    }
    LP_VECTOR_DEINIT(&pages);
}

void lp_live_blocks_deinit(struct lp_live_blocks *blocks) {
    for (size_t i = 0; i < blocks->page_capacity; i++)
        free(blocks->pages[i].cells);
    free(blocks->pages);
    lp_map_deinit(&blocks->large_sizes);
    *blocks = (struct lp_live_blocks){0};
}
