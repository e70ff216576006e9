#include "profiler/collect/steering.h"

#include "base/memory.h"

/* All that agents have published comes before the mark. */
static void add_mark(struct lp_tree *tree, enum lp_mark_kind kind, uint32_t text) {
    static const uint8_t event_kinds[LP_MARK_KIND_COUNT] = {LP_EVENT_MARK, LP_EVENT_PAUSE, LP_EVENT_RESUME};
    struct lp_collection *collection = tree->collection;
    struct lp_catalog *catalog = collection->catalog;
    uint64_t watermark = lp_clock_now(&collection->clock);
    bool is_from_start = kind == LP_MARK_PAUSE && catalog->marks.count == 0 && catalog->processes.count == 1;
    uint64_t time = is_from_start ? 0 : lp_clock_time(&collection->clock, watermark);
    if (catalog->marks.count > 0)
        time = LP_MAX(time, catalog->marks.items[catalog->marks.count - 1].time + 1);
    LP_VECTOR_PUSH(&catalog->marks, {time, kind, text});
    catalog->recording.duration = LP_MAX(catalog->recording.duration, time);

    lp_tree_adopt(tree);
    lp_tree_drain(tree, watermark);
    LP_VECTOR_EACH (each, &tree->images) {
        struct lp_image *image = *each;
        if (!lp_image_has_command(image) || catalog->processes.items[image->process].ending == LP_ENDING_EXIT)
            continue;
        image->time = LP_MAX(image->time, time);
        lp_outlet_switch(&collection->outlet, image->process);
        lp_brief_calls_flush(image);
        lp_image_emit(image, image->lanes.items[0], (struct lp_event){.kind = event_kinds[kind], text});
    }
    lp_outlet_flush(&collection->outlet);
}

struct sieve {
    uint64_t *words;
    uint64_t blocks;
};

static void add_to_sieve(void *context, uint64_t address, struct lp_block block) {
    (void)block;
    struct sieve *sieve = context;
    sieve->words[lp_filter_word(address)] |= (uint64_t)1 << lp_filter_bit(address);
    sieve->blocks++;
}

/* No block is added in a pause, so the bits of those that are live stay set while agents look on. The bits of freed
 * ones cost a record at each reuse of the address, so they are cleared once that has cost as much as this does. */
static void sift(struct lp_steering *steering) {
    struct lp_arena *arena = lp_station_arena(steering->tree->station);
    struct sieve sieve = {lp_allocate(LP_FILTER_WORDS, sizeof *sieve.words)};
    LP_VECTOR_EACH (image, &steering->tree->images)
        lp_live_blocks_each(&(*image)->blocks[LP_POOL_HEAP], add_to_sieve, &sieve);
    /* The store to `filters_frees` publishes these. */
    for (size_t i = 0; i < LP_FILTER_WORDS; i++)
        atomic_store_explicit(&arena->recorded[i], sieve.words[i], memory_order_relaxed);
    free(sieve.words);
    steering->records_until_sifting = sieve.blocks + LP_FILTER_WORDS;
}

/* Agents filter their frees only while the collector takes no new block, and that only while they are paused. A block
 * is published before it can be freed, so one whose free is filtered out is read, and dropped, within the pause. */
void lp_steering_pause(struct lp_steering *steering, bool is_paused) {
    struct lp_collection *collection = steering->tree->collection;
    struct lp_arena *arena = lp_station_arena(steering->tree->station);
    if (is_paused && !collection->is_paused) {
        arena->is_paused = collection->has_paused = true;
        add_mark(steering->tree, LP_MARK_PAUSE, 0);
        collection->is_paused = true;
        sift(steering);
        arena->filters_frees = true;
    } else if (!is_paused && collection->is_paused) {
        arena->filters_frees = false;
        add_mark(steering->tree, LP_MARK_RESUME, 0);
        arena->is_paused = collection->is_paused = false;
    }
}

void lp_steering_mark(struct lp_steering *steering, const char *text) {
    add_mark(steering->tree, LP_MARK_TEXT, lp_strings_intern(&steering->tree->collection->catalog->strings, text));
}

void lp_steering_keep_up(struct lp_steering *steering, uint64_t records) {
    if (!steering->tree->collection->is_paused)
        return;
    if (records < steering->records_until_sifting)
        steering->records_until_sifting -= records;
    else
        sift(steering);
}
