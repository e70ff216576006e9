/* The collector's side of the scan for leaks (wire/leaks.h). */
#include "profiler/collect/image.h"
#include "profiler/event/wording.h"

void lp_leak_scan_note_free(struct lp_leak_scan *scan, uint64_t address, struct lp_block block) {
    struct lp_block earlier = {0};
    lp_live_blocks_remove(&scan->freed, address, &earlier);
    lp_live_blocks_add(&scan->freed, address, earlier.size > block.size ? earlier : block);
}

static void list_block(void *context, uint64_t address, struct lp_block block) {
    struct lp_leak_scan *scan = context;
    LP_VECTOR_PUSH(&scan->blocks, {address, block.size, block.stack});
}

static void list_freed_range(void *context, uint64_t address, struct lp_block block) {
    struct lp_leak_scan *scan = context;
    struct lp_listed_block *last = &scan->blocks.items[scan->blocks.count - 1];
    if (scan->blocks.count > scan->live_count && address <= last->address + last->size)
        last->size = LP_MAX(last->size, address + block.size - last->address);
    else if (block.size > 0)
        list_block(scan, address, block);
}

/* Blocks lie inside others if --allocator has added a pool to the heap. */
static bool has_nested_blocks(const struct lp_leak_scan *scan) {
    for (size_t i = 1; i < scan->live_count; i++)
        if (scan->blocks.items[i].address - scan->blocks.items[i - 1].address < scan->blocks.items[i - 1].size)
            return true;
    return false;
}

static bool has_unrecorded_blocks(const struct lp_image *image) {
    return image->collection->has_paused || image->collection->catalog->processes.items[image->process].has_gaps;
}

static void list_blocks(struct lp_image *image) {
    struct lp_leak_scan *scan = &image->scan;
    scan->has_begun = true;
    scan->blocks.count = scan->lost.count = 0;
    lp_live_blocks_each(&image->blocks[LP_POOL_HEAP], list_block, scan);
    scan->live_count = scan->blocks.count;
    if (scan->live_count > 0 && !has_unrecorded_blocks(image))
        lp_live_blocks_each(&scan->freed, list_freed_range, scan);
    scan->is_refused = image->may_miss_frees || scan->blocks.count > INT32_MAX || has_nested_blocks(scan);
    if (scan->is_refused)
        scan->blocks.count = scan->live_count = 0;
}

bool lp_leaks_answer(struct lp_image *image, struct lp_mailbox *mailbox,
                     const struct lp_blocks_request_record *request) {
    const struct lp_leak_scan *scan = &image->scan;
    if (request->first == 0)
        list_blocks(image);
    struct lp_scanned_block *part = (struct lp_scanned_block *)mailbox->part;
    size_t left = scan->blocks.count - LP_MIN(request->first, scan->blocks.count);
    for (size_t i = 0; i < LP_MIN(left, sizeof mailbox->part / sizeof *part); i++) {
        const struct lp_listed_block *block = &scan->blocks.items[request->first + i];
        uint64_t usable = request->first + i < scan->live_count ? lp_map_get(&image->usable_sizes, block->address) : 0;
        part[i] = (struct lp_scanned_block){block->address, LP_MAX(block->size, usable)};
    }
    mailbox->size = (uint32_t)scan->blocks.count;
    mailbox->freed_count = (uint32_t)(scan->blocks.count - scan->live_count);
    mailbox->flags = image->scan.notes_frees || has_unrecorded_blocks(image) ? LP_BLOCKS_ARE_NOT_ALL : 0;
    lp_mailbox_answer(mailbox, request->record.detail);
    return true;
}

bool lp_leaks_read(struct lp_image *image, const struct lp_lost_blocks_record *record) {
    struct lp_leak_scan *scan = &image->scan;
    for (size_t i = 0; i < (record->record.size - sizeof *record) / sizeof *record->blocks; i++) {
        if (LP_MAX(record->blocks[i].index, record->blocks[i].leader) >= scan->live_count ||
            scan->lost.count == scan->live_count)
            return false;
        LP_VECTOR_PUSH(&scan->lost, record->blocks[i]);
    }
    return true;
}

static bool has_lost_events(const struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes)
        if ((*lane)->events.ring.state->lost || (*lane)->events.ring.faults)
            return true;
    return false;
}

bool lp_leaks_end_scan(struct lp_image *image, const struct lp_lane *lane, uint32_t result) {
    struct lp_leak_scan *scan = &image->scan;
    if (result >= LP_SCAN_RESULT_COUNT)
        return false;
    result = has_lost_events(image) ? LP_SCAN_MISSED_FREES : scan->is_refused ? LP_SCAN_OWN_ALLOCATOR : result;
    lp_catalog_edit_process(image->collection->catalog, image->process)->scan = result;
    for (size_t i = 0; i < scan->lost.count && result == LP_SCAN_DONE; i++) {
        const struct lp_listed_block *block = &scan->blocks.items[scan->lost.items[i].index],
                                     *leader = &scan->blocks.items[scan->lost.items[i].leader];
        lp_image_emit(image, lane,
                      (struct lp_event){0, block->address, block->size, block->stack, 0, LP_EVENT_LEAK,
                                        leader == block ? 0 : leader->stack + 1});
    }
    lp_leak_scan_deinit(scan);
    return true;
}

/* A process that has ended with no live block has lost none. */
static bool is_clean_without_scan(const struct lp_image *image, const struct lp_process *process) {
    const struct lp_live_blocks *blocks = &image->blocks[LP_POOL_HEAP];
    for (size_t i = 0; i < blocks->page_capacity; i++)
        if (blocks->pages[i].count > 0)
            return false;
    return process->has_heap && !has_unrecorded_blocks(image) && process->ending != LP_ENDING_STILL_RUNNING &&
           process->scan != LP_SCAN_MISSED_FREES && !has_lost_events(image);
}

void lp_leaks_finish(struct lp_image *image) {
    struct lp_catalog *catalog = image->collection->catalog;
    struct lp_process *process = &catalog->processes.items[image->process];
    if (!catalog->recording.scans_leaks || !lp_process_lacks_scan(process))
        return;
    if (is_clean_without_scan(image, process))
        lp_catalog_edit_process(catalog, image->process)->scan = LP_SCAN_DONE;
    else
        lp_catalog_warn(catalog, image->process, "not-scanned", "%s was not scanned for leaks: %s",
                        lp_process_name(catalog, image->process), lp_why_not_scanned(process));
}

void lp_leak_scan_deinit(struct lp_leak_scan *scan) {
    LP_VECTOR_DEINIT(&scan->blocks);
    LP_VECTOR_DEINIT(&scan->lost);
    lp_live_blocks_deinit(&scan->freed);
    scan->live_count = 0;
}
