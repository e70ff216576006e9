/* The collector's side of the scan for leaks (wire/leaks.h). */
#include "profiler/collect/image.h"

static void list_block(void *context, uint64_t address, struct lp_block block) {
    struct lp_leak_scan *scan = context;
    LP_VECTOR_PUSH(&scan->blocks, {address, block.size, block.stack});
}

static int compare_addresses(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_listed_block *)a)->address, ((const struct lp_listed_block *)b)->address);
}

/* Blocks lie inside others if --allocator has added a pool to the heap. */
static bool list_blocks(struct lp_image *image) {
    struct lp_leak_scan *scan = &image->scan;
    scan->blocks.count = scan->lost.count = 0;
    lp_live_blocks_each(&image->blocks[LP_POOL_HEAP], list_block, scan);
    LP_VECTOR_SORT(&scan->blocks, compare_addresses);
    for (size_t i = 1; i < scan->blocks.count; i++)
        if (scan->blocks.items[i].address - scan->blocks.items[i - 1].address < scan->blocks.items[i - 1].size)
            return false;
    return !image->malloc_is_hooked && scan->blocks.count <= INT32_MAX;
}

bool lp_leaks_answer(struct lp_image *image, struct lp_mailbox *mailbox,
                     const struct lp_blocks_request_record *request) {
    const struct lp_collection *collection = image->collection;
    struct lp_leak_scan *scan = &image->scan;
    if (request->first == 0 && (scan->is_refused = !list_blocks(image)))
        scan->blocks.count = 0;
    struct lp_scanned_block *part = (struct lp_scanned_block *)mailbox->part;
    for (size_t i = 0;
         i < sizeof mailbox->part / sizeof *part && request->first < scan->blocks.count - LP_MIN(i, scan->blocks.count);
         i++)
        part[i] = (struct lp_scanned_block){scan->blocks.items[request->first + i].address,
                                            scan->blocks.items[request->first + i].size};
    bool has_others = image->identity.forked_from || collection->has_paused || collection->has_missed_thread ||
                      collection->catalog->recording.lost_events ||
                      collection->catalog->processes.items[image->process].has_gaps;
    mailbox->size = (uint32_t)scan->blocks.count;
    mailbox->flags = has_others ? LP_BLOCKS_ARE_NOT_ALL : 0;
    mailbox->answered = request->record.detail;
    lp_station_wake(&mailbox->answered);
    return true;
}

bool lp_leaks_read(struct lp_image *image, const struct lp_lost_blocks_record *record) {
    struct lp_leak_scan *scan = &image->scan;
    for (size_t i = 0; i < (record->record.size - sizeof *record) / sizeof *record->blocks; i++) {
        if (LP_MAX(record->blocks[i].index, record->blocks[i].leader) >= scan->blocks.count ||
            scan->lost.count == scan->blocks.count)
            return false;
        LP_VECTOR_PUSH(&scan->lost, record->blocks[i]);
    }
    return true;
}

bool lp_leaks_end_scan(struct lp_image *image, const struct lp_lane *lane, uint32_t result) {
    struct lp_leak_scan *scan = &image->scan;
    if (result >= LP_SCAN_RESULT_COUNT)
        return false;
    result = scan->is_refused ? LP_SCAN_OWN_ALLOCATOR : result;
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

void lp_leaks_finish(struct lp_image *image) {
    struct lp_catalog *catalog = image->collection->catalog;
    struct lp_process *process = &catalog->processes.items[image->process];
    if (!catalog->recording.scans_leaks || !lp_process_lacks_scan(process))
        return;
    bool has_blocks = false;
    for (size_t i = 0; i < image->blocks[LP_POOL_HEAP].page_capacity; i++)
        has_blocks |= image->blocks[LP_POOL_HEAP].pages[i].count > 0;
    if (!has_blocks && process->has_heap && process->ending != LP_ENDING_STILL_RUNNING)
        lp_catalog_edit_process(catalog, image->process)->scan = LP_SCAN_DONE;
    else
        lp_catalog_warn(catalog, image->process, "not-scanned", "%s was not scanned for leaks: %s",
                        lp_process_name(catalog, image->process), lp_why_not_scanned(process));
}

void lp_leak_scan_deinit(struct lp_leak_scan *scan) {
    LP_VECTOR_DEINIT(&scan->blocks);
    LP_VECTOR_DEINIT(&scan->lost);
}
