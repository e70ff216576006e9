#include "profiler/collect/image.h"

#include "base/memory.h"
#include "profiler/collect/calls/plain_calls.h"
#include "profiler/collect/heap/blocks.h"
#include "profiler/collect/heap/plain_blocks.h"
#include "profiler/collect/notices.h"
#include "wire/heap_sampling.h"

struct lp_image *lp_image_create(struct lp_collection *collection, const struct lp_image_identity *identity,
                                 uint32_t parent) {
    struct lp_catalog *catalog = collection->catalog;
    const struct lp_clock *clock = &collection->clock;
    uint64_t ticks = LP_MIN(identity->start_ticks - clock->first_ticks, lp_clock_now(clock));
    struct lp_image *image = LP_NEW(struct lp_image);
    image->collection = collection;
    image->identity = *identity;
    image->process = (uint32_t)catalog->processes.count;
    image->space.index = &collection->code;
    image->calls.min_zone = catalog->recording.min_zone;
    image->thinning =
        (struct lp_thinning){catalog->recording.heap_interval, lp_random_stream(collection->heap_seed, image->process)};
    lp_leak_scan_init(image);
    image->time = lp_clock_time(clock, ticks);
    lp_unseen_begin_image(image);

    struct lp_process *process = lp_catalog_edit_process(catalog, image->process);
    *process = (struct lp_process){.parent = parent, .pid = identity->pid, .start_time = image->time};
    process->has_heap = catalog->recording.records_heap;
    if (identity->forked_from && parent) {
        const struct lp_process *original = &catalog->processes.items[parent];
        process->has_heap = original->has_heap;
        process->path = original->path;
        LP_VECTOR_EACH (argument, &original->command)
            LP_VECTOR_PUSH(&process->command, *argument);
    }
    return image;
}

static void deinit_stream(struct lp_stream *stream) {
    LP_VECTOR_DEINIT(&stream->stacks);
    LP_VECTOR_DEINIT(&stream->path);
    LP_VECTOR_DEINIT(&stream->zones);
}

void lp_image_destroy(struct lp_image *image) {
    lp_leak_scan_deinit(image);
    lp_unseen_end_image(image);
    LP_VECTOR_EACH (lane, &image->lanes) {
        deinit_stream(&(*lane)->events);
        deinit_stream(&(*lane)->nested);
        deinit_stream(&(*lane)->samples);
        deinit_stream(&(*lane)->crashes);
        lp_held_timer_release(&(*lane)->timer);
        lp_lane_calls_deinit(&(*lane)->calls);
        lp_lane_locks_deinit(&(*lane)->locks);
        lp_buffer_deinit(&(*lane)->instrumented.pixels);
        free(*lane);
    }
    LP_VECTOR_DEINIT(&image->lanes);
    LP_VECTOR_DEINIT(&image->merge_heap);
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++)
        lp_live_blocks_deinit(&image->blocks[pool]);
    lp_arenas_deinit(&image->arenas);
    lp_map_deinit(&image->usable_sizes);
    lp_mapped_memory_deinit(&image->mapped);
    lp_image_calls_deinit(&image->calls);
    lp_image_locks_deinit(&image->locks);
    lp_instrumented_deinit(&image->instrumented);
    lp_address_space_deinit(&image->space);
    lp_map_deinit(&image->thread_of_tid);
    lp_map_deinit(&image->early_name_of_tid);
    free(image);
}

void lp_image_add_slot(struct lp_image *image, uint32_t index, struct lp_slot *slot) {
    struct lp_catalog *catalog = image->collection->catalog;
    struct lp_lane *lane = LP_NEW(struct lp_lane);
    lane->slot = index;
    lane->thread = (uint32_t)catalog->threads.count;
    lp_catalog_edit_thread(catalog, lane->thread)->process = image->process;
    lane->mailbox = &slot->mailbox;
    lp_lane_calls_init(&lane->calls);
    lane->events.lane = lane->nested.lane = lane->samples.lane = lane->crashes.lane = lane;
    lp_ring_reader_init(&lane->nested.ring, &slot->nested, (uint8_t *)slot + LP_NESTED_RING_OFFSET, LP_NESTED_CHUNKS);
    lp_ring_reader_init(&lane->events.ring, &slot->events, (uint8_t *)slot + LP_EVENT_RING_OFFSET, LP_EVENT_CHUNKS);
    lp_ring_reader_init(&lane->samples.ring, &slot->samples, (uint8_t *)slot + LP_SAMPLE_RING_OFFSET, LP_SAMPLE_CHUNKS);
    lp_ring_reader_init(&lane->crashes.ring, &slot->crashes, (uint8_t *)slot + LP_CRASH_RING_OFFSET, LP_CRASH_CHUNKS);
    LP_VECTOR_PUSH(&image->lanes, lane);
}

void lp_block_add_slowly(struct lp_image *image, const struct lp_lane *lane, uint32_t pool, uint64_t address,
                         struct lp_block block) {
    lp_footprint_add_block(&image->memory->footprint, address, block.size,
                           lp_pool_interval(image->collection->catalog, pool));
    if (lp_live_blocks_add_slowly(&image->blocks[pool], address, block))
        return;
    /* The block that was there must have been released: by a realloc that has not returned, or behind the hooks.
     * The reset of one of jemalloc's arenas is reported only once it is done. */
    bool is_expected = pool != LP_POOL_HEAP || lp_arena_of_block(&image->arenas, address);
    LP_VECTOR_EACH (other, &image->lanes) {
        if (pool < LP_HOOKED_POOLS_MAX && (*other)->resizing[pool] == address) {
            (*other)->resizing[pool] = 0;
            lane = *other;
            is_expected = true;
        }
    }
    if (!is_expected && image->has_linked_in_allocator && !image->may_miss_frees)
        lp_warn_of_notice(image->collection->catalog, image->process, LP_NOTICE_UNHOOKED_ALLOCATOR);
    image->may_miss_frees |= !is_expected && image->has_patched_allocator;
    lp_block_free(image, lane, pool, address);
    lp_live_blocks_add(&image->blocks[pool], address, block);
}

static inline bool is_in_allocator(const struct lp_lane *lane) {
    return lane->busy_pools & 1 << LP_POOL_HEAP;
}

static inline bool read_free(struct lp_image *image, struct lp_stream *stream, uint8_t kind) {
    if (LP_UNLIKELY(!lp_ring_holds(&stream->ring, sizeof(struct lp_free_record))))
        return false;
    uint64_t address = lp_ring_word(&stream->ring, 1);
    lp_ring_skip(&stream->ring, sizeof(struct lp_free_record));
    if (kind == LP_RECORD_FREE)
        lp_block_free(image, stream->lane, LP_POOL_HEAP, address);
    else if (!is_in_allocator(stream->lane))
        stream->lane->resizing[LP_POOL_HEAP] = address;
    return true;
}

static inline bool read_allocation(struct lp_image *image, struct lp_stream *stream, uint8_t kind) {
    if (LP_UNLIKELY(!lp_ring_holds(&stream->ring, sizeof(struct lp_allocation_record))))
        return false;
    uint64_t address = lp_ring_word(&stream->ring, 1), size_and_stack = lp_ring_word(&stream->ring, 2);
    lp_ring_skip(&stream->ring, sizeof(struct lp_allocation_record));
    uint16_t id = (uint16_t)size_and_stack;
    if (LP_UNLIKELY(id >= stream->stacks.count) && address)
        return false;

    struct lp_lane *lane = stream->lane;
    if (LP_UNLIKELY(is_in_allocator(lane)))
        return true;
    /* A block that is resized in place stays in its arena. */
    uint64_t arena = 0;
    if (LP_UNLIKELY(kind == LP_RECORD_RESIZED)) {
        arena = address == lane->resizing[LP_POOL_HEAP] ? lp_arena_of_block(&image->arenas, address) : 0;
        lp_block_resized(image, lane, LP_POOL_HEAP);
    }
    uint64_t size = size_and_stack >> 16;
    if (LP_LIKELY(address) &&
        (LP_LIKELY(!image->thinning.interval) || lp_thinning_keeps_chosen(&image->thinning, size)))
        lp_block_allocate(image, lane, LP_POOL_HEAP, address, (struct lp_block){size, stream->stacks.items[id]});
    if (LP_UNLIKELY(arena))
        lp_arenas_add_block(image, address, arena);
    return true;
}

static inline bool read_call(struct lp_image *image, struct lp_stream *stream, uint8_t kind) {
    _Static_assert(sizeof(struct lp_enter_record) == sizeof(struct lp_leave_record), "the two are read alike");
    if (LP_UNLIKELY(!lp_ring_holds(&stream->ring, sizeof(struct lp_enter_record))))
        return false;
    uint64_t sp = lp_ring_word(&stream->ring, 1), word = lp_ring_word(&stream->ring, 2);
    lp_ring_skip(&stream->ring, sizeof(struct lp_enter_record));
    if (kind == LP_RECORD_ENTER)
        return lp_plain_enter(image, stream, sp, word) || lp_calls_enter(image, stream, sp, word);
    return lp_plain_leave(image, stream, sp) || lp_calls_leave(image, stream, sp, word);
}

static bool read_scope(struct lp_image *image, struct lp_stream *stream, uint8_t kind) {
    if (!lp_ring_holds(&stream->ring, sizeof(struct lp_scope_record)))
        return false;
    uint64_t fields = lp_ring_word(&stream->ring, 1);
    lp_ring_skip(&stream->ring, sizeof(struct lp_scope_record));
    return lp_read_scope(image, stream, kind, fields);
}

static inline bool is_of_scope(uint8_t kind) {
    return kind == LP_RECORD_SCOPE_BEGIN || kind == LP_RECORD_SCOPE_END;
}

static inline void read_record(struct lp_image *image, struct lp_stream *stream, uint8_t kind) {
    bool is_sound;
    if (kind == LP_RECORD_ALLOCATION || kind == LP_RECORD_RESIZED) {
        is_sound = read_allocation(image, stream, kind);
    } else if (kind == LP_RECORD_FREE || kind == LP_RECORD_RESIZING) {
        is_sound = read_free(image, stream, kind);
    } else if (kind == LP_RECORD_ENTER || kind == LP_RECORD_LEAVE) {
        is_sound = read_call(image, stream, kind);
    } else if (is_of_scope(kind)) {
        is_sound = read_scope(image, stream, kind);
    } else {
        const struct lp_record *record = lp_ring_take(&stream->ring, image->collection->record);
        is_sound = !record || lp_image_apply(image, stream, record);
    }
    if (LP_UNLIKELY(!is_sound))
        lp_ring_fault(&stream->ring);
}

/* Reads the stream's records up to `limit`. Returns the ticks of the one after them, or UINT64_MAX.
 * No true record is later than `horizon`; one that claims to be would block its ring for ever. */
static uint64_t read_run(struct lp_image *image, struct lp_stream *stream, uint64_t limit, uint64_t horizon) {
    const struct lp_clock clock = image->collection->clock;
    for (uint64_t stamp; (stamp = lp_ring_peek(&stream->ring)); image->records++) {
        uint64_t ticks = lp_clock_ticks_of(&clock, stamp);
        if (LP_LIKELY(ticks <= limit))
            image->time = lp_clock_time_after(&clock, ticks, image->time);
        else if (ticks <= horizon)
            return ticks;
        read_record(image, stream, (uint8_t)stamp);
        if ((uint8_t)stamp <= LP_RECORD_RESIZED)
            lp_read_plain_blocks(image, stream, limit);
        else if (is_of_scope((uint8_t)stamp))
            lp_read_plain_scopes(image, stream, limit);
    }
    return UINT64_MAX;
}

static void sift_down(struct lp_waiting_stream *heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].ticks < heap[child].ticks;
        if (heap[at].ticks <= heap[child].ticks)
            return;
        struct lp_waiting_stream parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void merge(struct lp_image *image, uint64_t watermark, uint64_t horizon) {
    struct lp_waiting_stream *heap = image->merge_heap.items;
    size_t count = image->merge_heap.count;
    while (count > 0 && heap[0].ticks <= watermark) {
        uint64_t limit = watermark;
        for (size_t child = 1; child <= 2 && child < count; child++)
            limit = LP_MIN(limit, heap[child].ticks);
        heap[0].ticks = read_run(image, heap[0].stream, limit, horizon);
        sift_down(heap, count, 0);
    }
}

static void look_at(struct lp_image *image, struct lp_stream *stream) {
    lp_ring_look(&stream->ring);
    /* Each enters the merge at time zero, where its first run finds its true place. */
    if (stream->ring.at != stream->ring.head)
        LP_VECTOR_PUSH(&image->merge_heap, {0, stream});
}

static void count_losses(struct lp_image *image, struct lp_stream *stream, uint64_t *total) {
    struct lp_catalog *catalog = image->collection->catalog;
    uint64_t lost = stream->ring.state->lost;
    if (lost > stream->losses_counted && lost - stream->losses_counted <= UINT32_MAX) {
        *total += lost - stream->losses_counted;
        stream->losses_counted = lost;
    }
    if (stream->ring.faults > stream->faults_counted) {
        /* How much each fault cost is unknown, but it was at least one record. */
        *total += stream->ring.faults - stream->faults_counted;
        stream->faults_counted = stream->ring.faults;
        lp_catalog_edit_process(catalog, image->process)->has_gaps = true;
        lp_catalog_warn(catalog, image->process, "overwritten",
                        "%s wrote over limpet's buffers, so its figures are not to be trusted",
                        lp_process_name(catalog, image->process));
    }
}

void lp_image_drain(struct lp_image *image, uint64_t watermark) {
    struct lp_collection *collection = image->collection;
    image->merge_heap.count = 0;
    LP_VECTOR_EACH (lane, &image->lanes) {
        look_at(image, &(*lane)->events);
        look_at(image, &(*lane)->nested);
        look_at(image, &(*lane)->samples);
        look_at(image, &(*lane)->crashes);
    }
    lp_outlet_switch(&collection->outlet, image->process);
    merge(image, watermark, lp_clock_now(&collection->clock));
    LP_VECTOR_EACH (lane, &image->lanes) {
        count_losses(image, &(*lane)->events, &collection->catalog->recording.lost_events);
        count_losses(image, &(*lane)->nested, &collection->catalog->recording.lost_events);
        count_losses(image, &(*lane)->samples, &collection->catalog->recording.lost_samples);
    }
    if (image->calls.min_zone)
        lp_calls_catch_up(image);
}

void lp_image_finish(struct lp_image *image, uint64_t time) {
    image->time = LP_MAX(image->time, time);
    lp_locks_finish(image);
    LP_VECTOR_EACH (lane, &image->lanes)
        lp_instrumented_end_thread(image, *lane);
    lp_calls_finish(image);
    lp_instrumented_finish(image);
    lp_leaks_finish(image);
}
