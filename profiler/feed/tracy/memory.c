/* Tracy stops at a block that is allocated twice or freed unseen, so every block that it is sent is remembered. */
#include "profiler/feed/tracy/replay.h"
#include "wire/heap_sampling.h"

enum {
    ADDRESS_BITS = 56,
    SIZE_BITS = 47,
    DROPPED = LP_EVENT_KIND_COUNT
};

/* Tracy's own pool is where a program expects the blocks that it announces without one, if the heap leaves it free. */
static bool stands_for_heap(const struct lp_tracy_replay *replay, uint32_t pool) {
    const struct lp_catalog *catalog = &replay->catalog;
    return !catalog->recording.records_heap &&
           strcmp(lp_catalog_text(catalog, catalog->pools.items[pool]), LP_UNNAMED_POOL) == 0;
}

static void begin_event(struct lp_tracy_replay *replay, const struct lp_event *event, enum lp_tracy_row plain,
                        enum lp_tracy_row named) {
    struct lp_tracy_output *out = &replay->out;
    uint32_t pool = event->subject, thread = lp_tracy_thread(replay, event->thread)->id;
    bool is_named = pool == LP_POOL_HEAP ? replay->catalog.recording.heap_interval : !stands_for_heap(replay, pool);
    if (LP_UNLIKELY(is_named)) {
        uint64_t *key = &replay->memory.key_of_pool[pool];
        if (!*key)
            *key = lp_tracy_key(&replay->names, LP_TRACY_KEY_OF_STRING,
                                pool == LP_POOL_HEAP
                                    ? "heap (estimated)"
                                    : lp_catalog_text(&replay->catalog, replay->catalog.pools.items[pool]));
        lp_tracy_begin(out, LP_TRACY_POOL, 0);
        lp_tracy_put(out, *key, 8);
    }
    lp_tracy_begin(out, is_named ? named : plain, 0);
    lp_tracy_put_time(out, LP_TRACY_SERIAL_CLOCK, event->time);
    lp_tracy_put(out, thread, 4);
    lp_tracy_put(out, event->address, 8);
}

static void send(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_live_blocks *sent = &replay->memory.sent[event->subject];
    struct lp_block block = {0};
    if (event->kind == LP_EVENT_FREE) {
        if (lp_live_blocks_remove(sent, event->address, &block))
            begin_event(replay, event, LP_TRACY_FREE, LP_TRACY_FREE_NAMED);
        return;
    }
    if (LP_UNLIKELY(!event->address || event->amount >> SIZE_BITS ||
                    !lp_live_blocks_add(sent, event->address, block))) {
        lp_tracy_note(replay, "blocks whose address or size Tracy cannot hold are left out");
        return;
    }
    if (lp_tracy_send_stack(replay, event->stack)) {
        lp_tracy_begin(&replay->out, LP_TRACY_SERIAL_STACK, 0);
        begin_event(replay, event, LP_TRACY_ALLOC_STACKED, LP_TRACY_ALLOC_STACKED_NAMED);
    } else {
        begin_event(replay, event, LP_TRACY_ALLOC, LP_TRACY_ALLOC_NAMED);
    }
    lp_tracy_put(&replay->out, event->amount, 6);
}

static void hold(struct lp_tracy_memory *memory, const struct lp_event *event) {
    LP_VECTOR_PUSH(&memory->held, *event);
    memory->held_count++;
    if (event->kind != LP_EVENT_FREE)
        lp_map_put(&memory->place_of_held[event->subject], event->address, memory->held.count);
}

/* Keeps the memory in proportion to what is still held. */
static void compact(struct lp_tracy_memory *memory) {
    size_t count = memory->held.count, first = memory->first_held;
    if (count < 2 * memory->held_count + 1024)
        return;
    memory->held.count = memory->first_held = memory->held_count = 0;
    for (size_t i = first; i < count; i++)
        if (memory->held.items[i].kind != DROPPED)
            hold(memory, &memory->held.items[i]);
}

void lp_tracy_release_held_blocks(struct lp_tracy_replay *replay, bool all) {
    struct lp_tracy_memory *memory = &replay->memory;
    for (; memory->first_held < memory->held.count; memory->first_held++) {
        const struct lp_event *event = &memory->held.items[memory->first_held];
        if (event->kind == DROPPED)
            continue;
        if (event->kind != LP_EVENT_FREE) {
            if (!all && replay->now - event->time < replay->options->min_lifetime)
                return;
            lp_map_remove(&memory->place_of_held[event->subject], event->address);
        }
        memory->held_count--;
        if (replay->has_begun)
            send(replay, event);
    }
}

void lp_tracy_take_block_event(struct lp_tracy_replay *replay, const struct lp_event *original) {
    struct lp_tracy_memory *memory = &replay->memory;
    struct lp_event event = *original;
    if (event.amount < replay->options->min_size)
        return;
    event.amount *= lp_heap_weight(lp_pool_interval(&replay->catalog, event.subject), event.amount);
    event.time = replay->now;
    event.address = (uint64_t)((int64_t)(event.address << (64 - ADDRESS_BITS)) >> (64 - ADDRESS_BITS));
    if (LP_LIKELY(replay->has_begun && !replay->options->min_lifetime)) {
        send(replay, &event);
        return;
    }
    if (replay->has_begun)
        lp_tracy_release_held_blocks(replay, false);
    size_t place =
        event.kind == LP_EVENT_FREE ? lp_map_remove(&memory->place_of_held[event.subject], event.address) : 0;
    if (place) {
        memory->held.items[place - 1].kind = DROPPED;
        memory->held_count--;
    } else {
        hold(memory, &event);
    }
    compact(memory);
}

struct freeing {
    struct lp_tracy_replay *replay;
    struct lp_event event;
};

static void free_block(void *context, uint64_t address, struct lp_block block) {
    (void)block;
    struct freeing *freeing = context;
    freeing->event.address = address;
    begin_event(freeing->replay, &freeing->event, LP_TRACY_FREE, LP_TRACY_FREE_NAMED);
}

void lp_tracy_free_all_blocks(struct lp_tracy_replay *replay, uint32_t thread) {
    lp_tracy_release_held_blocks(replay, true);
    for (uint32_t pool = 0; pool < LP_POOLS_MAX; pool++) {
        struct freeing freeing = {replay, {replay->now, .thread = thread, LP_EVENT_FREE, pool}};
        lp_live_blocks_each(&replay->memory.sent[pool], free_block, &freeing);
        lp_live_blocks_deinit(&replay->memory.sent[pool]);
    }
}

void lp_tracy_memory_deinit(struct lp_tracy_memory *memory) {
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++) {
        lp_live_blocks_deinit(&memory->sent[pool]);
        lp_map_deinit(&memory->place_of_held[pool]);
    }
    LP_VECTOR_DEINIT(&memory->held);
}
