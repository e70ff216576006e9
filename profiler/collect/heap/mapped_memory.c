#include "profiler/collect/heap/mapped_memory.h"

#include <string.h>

#include "profiler/collect/heap/blocks.h"

/* The place of the first range that starts below `address`. */
static size_t first_below(const struct lp_mapped_memory *memory, uint64_t address) {
    size_t low = 0, high = memory->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (memory->ranges.items[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct lp_mapped_range *lp_mapped_memory_find(const struct lp_mapped_memory *memory, uint64_t address) {
    size_t at = first_below(memory, address + 1);
    return at < memory->ranges.count && address < memory->ranges.items[at].end ? &memory->ranges.items[at] : NULL;
}

static void emit(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind,
                 struct lp_mapped_range range) {
    lp_emit_block(image, lane, kind, LP_POOL_MMAP, range.start,
                  (struct lp_block){range.end - range.start, range.stack});
}

static void add(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind,
                struct lp_mapped_range range) {
    struct lp_mapped_memory *memory = &image->mapped;
    if (range.start >= range.end)
        return;
    size_t at = first_below(memory, range.start);
    LP_VECTOR_PUSH(&memory->ranges, range);
    memmove(&memory->ranges.items[at + 1], &memory->ranges.items[at], (memory->ranges.count - 1 - at) * sizeof range);
    memory->ranges.items[at] = range;
    emit(image, lane, kind, range);
}

/* Spares what was mapped after `gone.serial`. */
static void take_away(struct lp_image *image, const struct lp_lane *lane, struct lp_mapped_range gone) {
    struct lp_mapped_memory *memory = &image->mapped;
    for (uint64_t below = gone.end; below > gone.start;) {
        size_t at = first_below(memory, below);
        if (at == memory->ranges.count || memory->ranges.items[at].end <= gone.start)
            return;
        struct lp_mapped_range range = memory->ranges.items[at];
        below = range.start;
        if (range.serial > gone.serial)
            continue;
        memmove(&memory->ranges.items[at], &memory->ranges.items[at + 1], (--memory->ranges.count - at) * sizeof range);
        emit(image, lane, LP_EVENT_FREE, range);
        add(image, lane, LP_EVENT_REMAINDER, (struct lp_mapped_range){gone.end, range.end, range.serial, range.stack});
        add(image, lane, LP_EVENT_REMAINDER,
            (struct lp_mapped_range){range.start, gone.start, range.serial, range.stack});
    }
}

bool lp_mapped_memory_change(struct lp_image *image, struct lp_stream *stream, const struct lp_mapping_record *record) {
    struct lp_lane *lane = stream->lane;
    uint32_t change = record->record.detail;
    struct lp_mapped_range range = {record->address, record->address + record->size, ++image->mapped.serial,
                                    lp_stream_stack(stream, record->stack)};
    if (change == LP_MAPPING_MOVING) {
        lane->remapping = (struct lp_remapping){range, lp_mapped_memory_find(&image->mapped, range.start)};
        return true;
    }
    if (change == LP_MAPPING_MOVED || change == LP_MAPPING_MOVED_AWAY)
        take_away(image, lane, lane->remapping.range);
    take_away(image, lane, range);
    bool is_of_pool = change == LP_MAPPING_MOVED ? lane->remapping.is_of_pool : change == LP_MAPPING_ADDED;
    /* What an allocator maps is counted as the blocks that it hands out. */
    if (is_of_pool && !lane->busy_pools) {
        lp_image_show_zones(image, lane);
        add(image, lane, LP_EVENT_ALLOCATION, range);
    }
    return change <= LP_MAPPING_MOVED_AWAY;
}
