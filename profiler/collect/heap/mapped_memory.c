#include "profiler/collect/heap/mapped_memory.h"

#include "profiler/collect/heap/blocks.h"

static size_t range_count(const struct lp_mapped_memory *memory) {
    return memory->lower.count + memory->upper.count;
}

/* In order of address. */
static const struct lp_mapped_range *range_at(const struct lp_mapped_memory *memory, size_t at) {
    return at < memory->lower.count ? &memory->lower.items[at] : &memory->upper.items[range_count(memory) - 1 - at];
}

/* The place of the first range that ends after `address`. */
static size_t first_after(const struct lp_mapped_memory *memory, uint64_t address) {
    size_t low = 0, high = range_count(memory);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (range_at(memory, middle)->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Makes the range at this place the last of `upper`. */
static void split_at(struct lp_mapped_memory *memory, size_t at) {
    while (memory->lower.count > at)
        LP_VECTOR_PUSH(&memory->upper, memory->lower.items[--memory->lower.count]);
    while (memory->lower.count < at)
        LP_VECTOR_PUSH(&memory->lower, memory->upper.items[--memory->upper.count]);
}

const struct lp_mapped_range *lp_mapped_memory_find(const struct lp_mapped_memory *memory, uint64_t address) {
    size_t at = first_after(memory, address);
    return at < range_count(memory) && range_at(memory, at)->start <= address ? range_at(memory, at) : NULL;
}

void lp_mapped_memory_inherit(struct lp_mapped_memory *memory, const struct lp_mapped_memory *parent) {
    lp_range_set_add_all(&memory->reserved, &parent->reserved);
}

void lp_mapped_memory_deinit(struct lp_mapped_memory *memory) {
    LP_VECTOR_DEINIT(&memory->lower);
    LP_VECTOR_DEINIT(&memory->upper);
    LP_VECTOR_DEINIT(&memory->reserved);
}

static struct lp_address_range addresses_of(struct lp_mapped_range range) {
    return (struct lp_address_range){range.start, range.end};
}

static struct lp_mapped_range part_of(struct lp_mapped_range range, uint64_t start, uint64_t end) {
    range.start = LP_MAX(range.start, start);
    range.end = LP_MIN(range.end, end);
    return range;
}

static void emit(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind,
                 struct lp_mapped_range range) {
    lp_emit_block(image, lane, kind, LP_POOL_MMAP, range.start,
                  (struct lp_block){range.end - range.start, range.stack});
}

/* pre: it overlaps no other. */
static void add(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind,
                struct lp_mapped_range range) {
    if (range.start >= range.end)
        return;
    split_at(&image->mapped, first_after(&image->mapped, range.start));
    LP_VECTOR_PUSH(&image->mapped.upper, range);
    emit(image, lane, kind, range);
}

/* Spares what was mapped after `gone.serial`. If `gone.was_reserved`, it takes only what was, and reserves it again. */
static void take_away(struct lp_image *image, const struct lp_lane *lane, struct lp_mapped_range gone) {
    struct lp_mapped_memory *memory = &image->mapped;
    for (uint64_t from = gone.start; from < gone.end;) {
        size_t at = first_after(memory, from);
        if (at == range_count(memory) || range_at(memory, at)->start >= gone.end)
            return;
        struct lp_mapped_range range = *range_at(memory, at);
        from = range.end;
        if (range.serial > gone.serial || (gone.was_reserved && !range.was_reserved))
            continue;
        split_at(memory, at);
        memory->upper.count--;
        emit(image, lane, LP_EVENT_FREE, range);
        add(image, lane, LP_EVENT_REMAINDER, part_of(range, gone.end, range.end));
        add(image, lane, LP_EVENT_REMAINDER, part_of(range, range.start, gone.start));
        if (gone.was_reserved)
            lp_range_set_add(&memory->reserved, addresses_of(part_of(range, gone.start, gone.end)));
    }
}

static void forget(struct lp_image *image, const struct lp_lane *lane, struct lp_mapped_range range) {
    take_away(image, lane, range);
    lp_range_set_remove(&image->mapped.reserved, addresses_of(range));
}

/* What an allocator maps is counted as the blocks that it hands out. */
static void allocate(struct lp_image *image, struct lp_lane *lane, struct lp_mapped_range range) {
    struct lp_footprint *footprint = &image->memory->footprint;
    if (!lane->busy_pools) {
        lp_footprint_add(footprint, LP_OWNER_MAPPINGS, addresses_of(range));
        lp_image_show_zones(image, lane);
        add(image, lane, LP_EVENT_ALLOCATION, range);
    } else if (!(lane->busy_pools & 1U << LP_POOL_HEAP)) {
        /* Not so for the heap: a large allocator has many entry points, and one that is not hooked must show. */
        lp_footprint_add(footprint, LP_OWNER_HEAP, addresses_of(range));
    }
}

static void commit(struct lp_image *image, struct lp_lane *lane, struct lp_mapped_range range) {
    range.was_reserved = true;
    while (range.start < range.end) {
        struct lp_address_range part = lp_range_set_first_in(&image->mapped.reserved, addresses_of(range));
        lp_range_set_remove(&image->mapped.reserved, part);
        if (part.start < part.end && !image->collection->is_paused)
            allocate(image, lane, part_of(range, part.start, part.end));
        range.start = part.end;
    }
}

static void finish_move(struct lp_image *image, struct lp_lane *lane, struct lp_mapped_range range, bool is_recorded) {
    struct lp_footprint *footprint = &image->memory->footprint;
    struct lp_address_range old = {lane->remapping.range.start, lane->remapping.range.start + 1};
    take_away(image, lane, lane->remapping.range);
    forget(image, lane, range);
    if (is_recorded && lane->remapping.is_of_pool) {
        allocate(image, lane, range);
        return;
    }
    /* That of a file, or one from before a fork or an attach. */
    for (enum lp_owner owner = 0; owner < LP_OWNER_COUNT; owner++)
        if (lp_range_set_overlap(&footprint->of[owner], old))
            lp_footprint_add(footprint, owner, addresses_of(range));
}

bool lp_mapped_memory_change(struct lp_image *image, struct lp_stream *stream, const struct lp_mapping_record *record) {
    struct lp_lane *lane = stream->lane;
    struct lp_footprint *footprint = &image->memory->footprint;
    enum lp_mapping_change change = record->record.detail;
    struct lp_mapped_range range = {record->address, record->address + record->size, ++image->mapped.serial,
                                    lp_stream_stack(stream, record->stack)};
    if (record->caller && !lane->busy_pools)
        lp_unseen_note_mapping(image, record->caller, record->size);
    switch (change) {
    case LP_MAPPING_ADDED:
        forget(image, lane, range);
        allocate(image, lane, range);
        return true;
    case LP_MAPPING_REMOVED:
        forget(image, lane, range);
        return true;
    case LP_MAPPING_MOVING:
        lane->remapping = (struct lp_remapping){range, lp_mapped_memory_find(&image->mapped, range.start)};
        return true;
    case LP_MAPPING_MOVED:
    case LP_MAPPING_MOVED_AWAY:
        finish_move(image, lane, range, change == LP_MAPPING_MOVED);
        return true;
    case LP_MAPPING_RESERVED:
        take_away(image, lane, range);
        lp_range_set_add(&image->mapped.reserved, addresses_of(range));
        return true;
    case LP_MAPPING_COMMITTED:
        commit(image, lane, range);
        return true;
    case LP_MAPPING_DECOMMITTED:
        range.was_reserved = true;
        take_away(image, lane, range);
        return true;
    case LP_MAPPING_OF_FILE:
        forget(image, lane, range);
        lp_footprint_add(footprint, LP_OWNER_FILES, addresses_of(range));
        return true;
    case LP_MAPPING_OF_BREAK:
        image->memory->has_moved_break |= !lane->busy_pools;
        return true;
    case LP_MAPPING_OF_ALLOCATOR:
        lp_footprint_add(footprint, LP_OWNER_HEAP, addresses_of(range));
        return true;
    case LP_MAPPING_OF_STACK:
        lp_footprint_add_stack(footprint, addresses_of(range));
        return true;
    case LP_MAPPING_OF_AGENT:
        lp_footprint_add(footprint, LP_OWNER_AGENT, addresses_of(range));
        return true;
    }
    return false;
}
