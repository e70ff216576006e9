/* The collector's side of the scan for leaks (wire/leaks.h). */
#include "profiler/collect/heap/library_blocks.h"
#include "profiler/collect/image.h"
#include "profiler/event/wording.h"

void lp_leak_scan_init(struct lp_image *image) {
    const struct lp_image_identity *identity = &image->identity;
    image->scan.has_older_blocks =
        image->collection->catalog->recording.scans_leaks && (identity->forked_from || identity->is_attached);
    lp_leak_scan_update_watch(&image->scan);
    lp_fork_claim(image);
}

void lp_leak_scan_note_allocation(struct lp_image *image, const struct lp_lane *lane, uint64_t address) {
    if (lp_map_get(&image->scan.ignoring_threads, lane->thread))
        lp_map_put(&image->scan.ignored, address, true);
    else
        lp_map_remove(&image->scan.ignored, address);
    lp_inheritance_note_allocation(image, address);
}

void lp_leak_scan_note_free(struct lp_image *image, uint64_t address, const struct lp_block *block) {
    struct lp_leak_scan *scan = &image->scan;
    lp_map_remove(&scan->ignored, address);
    if (!block) {
        lp_map_remove(&image->usable_sizes, address);
        lp_inheritance_note_unknown_free(image, address);
        return;
    }
    lp_inheritance_note_free(image, address, *block);
    if (!scan->has_older_blocks)
        return;
    struct lp_block earlier = {0};
    lp_live_blocks_remove(&scan->freed, address, &earlier);
    lp_live_blocks_add(&scan->freed, address, earlier.size > block->size ? earlier : *block);
}

static void ignore_block(struct lp_image *image, uint64_t pointer) {
    uint64_t start;
    struct lp_block block;
    bool is_known = lp_live_blocks_find(&image->blocks[LP_POOL_HEAP], pointer, &start, &block);
    lp_map_put(&image->scan.ignored, is_known ? start : pointer, true);
}

static void add_fact(struct lp_image *image, enum lp_leak_fact_kind kind, uint32_t subject, const char *text) {
    struct lp_catalog *catalog = image->collection->catalog;
    LP_VECTOR_PUSH(&catalog->leak_facts, {kind, subject, lp_strings_intern(&catalog->strings, text)});
}

/* Returns whether it is new. */
static bool add_callee(struct lp_image *image, uint32_t frame, const char *name) {
    struct lp_map *known = &image->collection->leaks.known_callees;
    uint64_t key = lp_pair(frame, lp_strings_intern(&image->collection->catalog->strings, name));
    if (!frame || lp_map_get(known, key))
        return false;
    lp_map_put(known, key, true);
    add_fact(image, LP_FACT_CALLEE, frame, name);
    return true;
}

static bool has_hook(const struct lp_hook_plan *plan, const char *name) {
    for (size_t i = 0; plan && i < plan->hook_count; i++)
        if (strcmp(plan->hooks[i].name, name) == 0)
            return true;
    return false;
}

/* LeakSanitizer sees only malloc, so its stacks go through such a function as g_slice_alloc, and through its library.
 */
static void note_callee(struct lp_image *image, uint64_t return_address, const char *name) {
    const struct lp_catalog *catalog = image->collection->catalog;
    uint32_t frame = lp_address_space_frame(&image->space, return_address - 1);
    if (!add_callee(image, frame, name))
        return;
    LP_VECTOR_EACH (mapping, &image->space.mappings)
        if (has_hook(mapping->plan, name))
            add_callee(image, frame, lp_catalog_text(catalog, catalog->modules.items[mapping->module].path));
}

static void note_suppressions(struct lp_image *image, const char *part, bool is_last) {
    enum {
        SIZE_LIMIT = 1 << 20
    };
    struct lp_buffer *text = &image->scan.suppressions;
    if (text->size <= SIZE_LIMIT)
        lp_buffer_put_text(text, part);
    if (!is_last)
        return;
    if (text->size > SIZE_LIMIT) /* a pattern that was cut short would match more */
        lp_catalog_warn(image->collection->catalog, image->process, "long-suppressions",
                        "the suppressions in %s are over 1 MiB, and are not applied; pass them with --suppressions",
                        lp_process_name(image->collection->catalog, image->process));
    else
        add_fact(image, LP_FACT_SUPPRESSIONS, image->process, (const char *)text->bytes);
    lp_buffer_deinit(text);
}

bool lp_leaks_read_note(struct lp_image *image, const struct lp_lane *lane, const struct lp_leak_record *note) {
    struct lp_leak_scan *scan = &image->scan;
    scan->has_annotations |= note->kind == LP_NOTE_IGNORE || note->kind == LP_NOTE_IGNORE_NEW;
    lp_leak_scan_update_watch(scan);
    switch (note->kind) {
    case LP_NOTE_CALLEE:
        note_callee(image, note->value, note->text);
        return true;
    case LP_NOTE_FORK_BEGINS:
        lp_fork_begin(image, (uint32_t)note->value);
        return true;
    case LP_NOTE_FORK_ENDS:
        lp_fork_end(image, (uint32_t)note->value);
        return true;
    case LP_NOTE_IGNORE:
        ignore_block(image, note->value);
        return true;
    case LP_NOTE_IGNORE_NEW:
        if (note->value)
            lp_map_put(&scan->ignoring_threads, lane->thread, true);
        else
            lp_map_remove(&scan->ignoring_threads, lane->thread);
        return true;
    case LP_NOTE_SUPPRESSIONS:
        note_suppressions(image, note->text, note->value);
        return true;
    case LP_NOTE_TURNED_OFF:
        add_fact(image, LP_FACT_TURNED_OFF, image->process, NULL);
        return true;
    default:
        return false;
    }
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

static bool has_lost_events(const struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes)
        if ((*lane)->events.ring.state->lost || (*lane)->events.ring.faults)
            return true;
    return false;
}

uint64_t lp_size_to_scan(const struct lp_image *image, uint64_t address, uint64_t size) {
    return LP_MAX(size, lp_map_get(&image->usable_sizes, address));
}

bool lp_leaks_knows_own_blocks(const struct lp_image *image) {
    return !image->identity.is_attached && !has_unrecorded_blocks(image) && !has_lost_events(image);
}

static void list_blocks(struct lp_image *image, const struct lp_lane *lane) {
    struct lp_leak_scan *scan = &image->scan;
    scan->has_begun = true;
    scan->blocks.count = scan->lost.count = 0;
    lp_live_blocks_each(&image->blocks[LP_POOL_HEAP], list_block, scan);
    scan->live_count = scan->blocks.count;
    scan->is_refused = image->may_miss_frees || has_nested_blocks(scan);
    if (scan->is_refused || scan->live_count == 0) {
        scan->blocks.count = scan->live_count = 0;
        return;
    }
    /* If a signal handler has left a realloc half done, the new block is unknown, and may lie where another was. */
    bool knows_own = !has_unrecorded_blocks(image) && !lane->resizing[LP_POOL_HEAP];
    scan->lists_all = knows_own && (!scan->has_older_blocks || lp_inheritance_add_blocks(image, &scan->blocks));
    scan->live_count = scan->blocks.count;
    if (knows_own && !scan->lists_all)
        lp_live_blocks_each(&scan->freed, list_freed_range, scan);
    LP_MAP_EACH (entry, &scan->ignored)
        LP_VECTOR_PUSH(&scan->blocks, {.address = entry->key});
    lp_ignore_allocators_own_blocks(image);
    if ((scan->is_refused = scan->blocks.count > INT32_MAX))
        scan->blocks.count = scan->live_count = 0;
}

static void answer_segments(const struct lp_leak_scan *scan, struct lp_mailbox *mailbox, uint64_t first) {
    struct lp_scanned_block *part = (struct lp_scanned_block *)mailbox->part;
    size_t left = scan->segments.count - LP_MIN(first, scan->segments.count);
    for (size_t i = 0; i < LP_MIN(left, sizeof mailbox->part / sizeof *part); i++)
        part[i] =
            (struct lp_scanned_block){scan->segments.items[first + i].address, scan->segments.items[first + i].size};
    mailbox->size = (uint32_t)scan->segments.count;
}

static void answer_blocks(struct lp_image *image, const struct lp_lane *lane, uint64_t first) {
    const struct lp_leak_scan *scan = &image->scan;
    struct lp_mailbox *mailbox = lane->mailbox;
    if (first == 0) {
        list_blocks(image, lane);
        lp_list_segments(image);
    }
    struct lp_scanned_block *part = (struct lp_scanned_block *)mailbox->part;
    size_t left = scan->blocks.count - LP_MIN(first, scan->blocks.count);
    for (size_t i = 0; i < LP_MIN(left, sizeof mailbox->part / sizeof *part); i++) {
        const struct lp_listed_block *block = &scan->blocks.items[first + i];
        uint64_t size =
            first + i < scan->live_count ? lp_size_to_scan(image, block->address, block->size) : block->size;
        part[i] = (struct lp_scanned_block){block->address, size};
    }
    mailbox->size = (uint32_t)scan->blocks.count;
    mailbox->freed_count = (uint32_t)(scan->blocks.count - scan->live_count);
    mailbox->flags =
        (scan->lists_all ? 0 : LP_BLOCKS_ARE_NOT_ALL) | (scan->segments.count ? LP_BLOCKS_HAVE_SEGMENTS : 0);
}

bool lp_leaks_answer(struct lp_image *image, const struct lp_lane *lane, const struct lp_leak_record *request) {
    if (request->kind == LP_REQUEST_BLOCKS)
        answer_blocks(image, lane, request->value);
    else if (request->kind == LP_REQUEST_SEGMENTS)
        answer_segments(&image->scan, lane->mailbox, request->value);
    else if (request->kind == LP_REQUEST_PROC_FILE)
        lp_answer_proc_file(image, lane->mailbox, request->value, request->text);
    else if (request->kind == LP_REQUEST_CHAR_ARRAYS)
        lp_answer_char_arrays(image, lane->mailbox, request->value);
    else if (request->kind == LP_REQUEST_FUNCTION)
        lp_answer_function(image, lane->mailbox, request->value, request->text);
    else
        return false;
    lp_mailbox_answer(lane->mailbox, request->record.detail);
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

/* LeakSanitizer knows no name for code that has been unloaded, and suppressions are written to that. */
static void note_unloaded_modules(struct lp_image *image) {
    const struct lp_catalog *catalog = image->collection->catalog;
    struct lp_map seen_stacks = {0}, seen_modules = {0};
    LP_VECTOR_EACH (mapping, &image->space.mappings)
        lp_map_put(&seen_modules, mapping->module, true);
    LP_VECTOR_EACH (lost, &image->scan.lost) {
        uint32_t stack = image->scan.blocks.items[lost->index].stack;
        for (; stack && !lp_map_get(&seen_stacks, stack); stack = catalog->stacks.items[stack].caller) {
            uint32_t module = catalog->frames.items[catalog->stacks.items[stack].frame].module;
            const struct lp_module *entry = &catalog->modules.items[module];
            if (module && entry->kind == LP_MODULE_FILE && !lp_map_get(&seen_modules, module))
                add_fact(image, LP_FACT_UNLOADED, image->process, lp_catalog_text(catalog, entry->path));
            lp_map_put(&seen_modules, module, true);
            lp_map_put(&seen_stacks, stack, true);
        }
    }
    lp_map_deinit(&seen_stacks);
    lp_map_deinit(&seen_modules);
}

static void drop_lists(struct lp_leak_scan *scan) {
    LP_VECTOR_DEINIT(&scan->blocks);
    LP_VECTOR_DEINIT(&scan->segments);
    LP_VECTOR_DEINIT(&scan->lost);
    lp_live_blocks_deinit(&scan->freed);
    lp_buffer_deinit(&scan->proc_file);
    scan->live_count = 0;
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
        if (block->is_inherited)
            continue;
        lp_image_emit(image, lane,
                      (struct lp_event){0, block->address, block->size, block->stack, 0, LP_EVENT_LEAK,
                                        leader == block ? 0 : leader->stack + 1});
    }
    note_unloaded_modules(image);
    drop_lists(scan);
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

void lp_leak_scan_deinit(struct lp_image *image) {
    lp_inheritance_deinit(image);
    drop_lists(&image->scan);
    lp_map_deinit(&image->scan.ignored);
    lp_map_deinit(&image->scan.ignoring_threads);
    lp_buffer_deinit(&image->scan.suppressions);
}

void lp_shared_leak_state_deinit(struct lp_shared_leak_state *state) {
    lp_forks_deinit(&state->forks);
    lp_scan_helper_deinit(&state->helper);
    lp_map_deinit(&state->known_callees);
}
