#include "profiler/collect/heap/plain_blocks.h"

enum {
    FREE_WORDS = sizeof(struct lp_free_record) / sizeof(uint64_t),
    ALLOCATION_WORDS = sizeof(struct lp_allocation_record) / sizeof(uint64_t),
    PREFETCHED_WORDS = 128 /* the lines come from another core */
};

/* Copies of what the loop needs, which the compiler can then keep in registers. */
struct run {
    const uint64_t *at;
    struct lp_live_blocks blocks;
    const uint32_t *stacks;
    size_t stack_count;
};

/* The program can change the word at any moment, so it is read exactly once. */
static inline uint64_t word(const struct run *run, size_t index) {
    return __atomic_load_n(run->at + index, __ATOMIC_RELAXED);
}

static inline bool read_block(struct run *run, uint8_t kind, struct lp_event *event) {
    uint64_t address = word(run, 1);
    struct lp_heap_page *page = lp_heap_page_of(&run->blocks, address);
    struct lp_block block;
    if (kind == LP_RECORD_FREE) {
        if (LP_UNLIKELY(!lp_heap_page_remove(page, address, &block)))
            return false;
        event->kind = LP_EVENT_FREE;
        run->at += FREE_WORDS;
    } else {
        uint64_t size_and_stack = word(run, 2);
        if (LP_UNLIKELY(kind != LP_RECORD_ALLOCATION || (uint16_t)size_and_stack >= run->stack_count || !address))
            return false;
        block = (struct lp_block){size_and_stack >> 16, run->stacks[(uint16_t)size_and_stack]};
        if (LP_UNLIKELY(!lp_heap_page_add(page, address, block)))
            return false;
        event->kind = LP_EVENT_ALLOCATION;
        run->at += ALLOCATION_WORDS;
    }
    event->address = address;
    event->amount = block.size;
    event->stack = block.stack;
    event->subject = LP_POOL_HEAP;
    return true;
}

static bool is_plain(const struct lp_image *image, const struct lp_lane *lane) {
    return image->blocks[LP_POOL_HEAP].pages && !lane->busy_pools && !lp_image_has_block_notes(image) &&
           !image->thinning.interval && !image->calls.min_zone && !image->scan.watches_blocks &&
           !image->collection->is_paused;
}

void lp_read_plain_blocks(struct lp_image *image, struct lp_stream *stream, uint64_t limit) {
    if (!is_plain(image, stream->lane))
        return;
    struct lp_ring_reader *ring = &stream->ring;
    struct lp_outlet *outlet = &image->collection->outlet;
    const struct lp_clock clock = image->collection->clock;
    const uint64_t *start = (const uint64_t *)(ring->chunks + ring->at),
                   *end = start + lp_ring_room(ring) / sizeof *end;
    struct run run = {start, image->blocks[LP_POOL_HEAP], stream->stacks.items, stream->stacks.count};
    struct lp_event *first = lp_outlet_draft(outlet), *event = first;
    uint64_t time = image->time;
    uint32_t thread = stream->lane->thread;
    for (; end - run.at >= ALLOCATION_WORDS && event < outlet->events + LP_BATCH_SIZE; event++) {
        __builtin_prefetch(run.at + PREFETCHED_WORDS);
        uint64_t stamp = word(&run, 0), ticks = lp_clock_ticks_of(&clock, stamp);
        if (ticks > limit || !read_block(&run, (uint8_t)stamp, event))
            break;
        event->time = time = lp_clock_time_after(&clock, ticks, time);
        event->thread = thread;
    }
    lp_ring_skip(ring, (uint32_t)((size_t)(run.at - start) * sizeof *start));
    image->time = time;
    image->records += (size_t)(event - first);
    lp_outlet_commit(outlet, (size_t)(event - first));
}
