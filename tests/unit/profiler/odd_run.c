#include "tests/unit/profiler/odd_run.h"

#include "base/memory.h"
#include "profiler/capture/writer.h"
#include "tests/unit/testing.h"

enum {
    FRAMES = 40,
    STACKS = 100,
    DEEP_STACK = 9000,
    PLACES = 16,
    BUSY_THREADS = 70,
    PID = 500
};

struct maker {
    struct odd_run run;
    struct lp_catalog catalog;
    struct lp_outlet outlet;
    uint64_t time;
    uint32_t first_thread;
    bool has_gpu;
    struct lp_map fiber_of_thread, depth_of_track, size_of_block; /* the last two plus one */
};

static uint32_t below(struct maker *maker, size_t bound) {
    return random_below(&maker->run.seed, bound);
}

static uint32_t add_text(struct lp_catalog *catalog, const char *stem, size_t number, size_t length) {
    char *text = lp_format("%s%zu%*s", stem, number, (int)length, "");
    uint32_t id = lp_strings_intern(&catalog->strings, text);
    free(text);
    return id;
}

/* Functions overlap, share addresses across modules, and have names and chains of inlining past Tracy's limits. */
static void add_code(struct maker *maker) {
    struct lp_catalog *catalog = &maker->catalog;
    for (size_t i = 0; i < 2; i++)
        LP_VECTOR_PUSH(&catalog->modules,
                       {i ? LP_MODULE_GENERATED : LP_MODULE_FILE, add_text(catalog, "/no/module", i, 0)});
    for (uint32_t i = 0; i < FRAMES; i++) {
        uint64_t address = (i % 3 ? 0x1000 : UINT64_MAX - 0x1000) + i / 2;
        LP_VECTOR_PUSH(&catalog->frames,
                       {address, 1 + i % 2, .extent = {below(maker, 4), i % 5 ? 4 + below(maker, 9) : 0}});
        for (uint32_t depth = i == 1 ? 300 : 1 + below(maker, 3); depth-- > 0;)
            lp_catalog_add_location(catalog, LP_MARKER_COUNT + i,
                                    (struct lp_location){add_text(catalog, "f", below(maker, 9),
                                                                  i == 2   ? 70000
                                                                  : i == 3 ? 254
                                                                           : 0),
                                                         add_text(catalog, "/no/file", i, 0), i});
    }
    for (uint32_t i = 0; i < STACKS + DEEP_STACK; i++) {
        uint32_t caller = i < STACKS ? below(maker, catalog->stacks.count) : (uint32_t)catalog->stacks.count - 1;
        LP_VECTOR_PUSH(&catalog->stacks, {caller, below(maker, catalog->frames.count)});
    }
}

static void fill_catalog(struct maker *maker) {
    struct lp_catalog *catalog = &maker->catalog;
    catalog->recording = (struct lp_recording){.root_pid = PID,
                                               .records_heap = true,
                                               .sample_period = 1000,
                                               .locks = 1 + maker->run.seed % 2,
                                               .records_zones = true};
    add_code(maker);
    for (size_t i = 0; i < maker->run.zones + 3; i++)
        LP_VECTOR_PUSH(&catalog->zones, {add_text(catalog, "zone", i, 0), 1});
    for (enum lp_lock_kind kind = 0; kind < LP_LOCK_KIND_COUNT; kind++)
        LP_VECTOR_PUSH(&catalog->locks, {kind, kind % LP_LOCK_HOME_COUNT, below(maker, STACKS), kind});
    for (size_t i = 0; i < 3; i++)
        LP_VECTOR_PUSH(&catalog->pools, add_text(catalog, "pool", i, 0));
}

static void put(struct maker *maker, uint32_t thread, struct lp_event event) {
    static const uint64_t steps[] = {0, 0, 0, 1, 100, 65535, 65536, 1 << 20};
    event.time = maker->time += below(maker, 2000) ? steps[below(maker, LP_COUNT(steps))] : (uint64_t)5 << 30;
    event.thread = maker->first_thread + thread;
    lp_outlet_put(&maker->outlet, event);
}

static uint32_t any_stack(struct maker *maker) {
    return below(maker, 500) ? below(maker, STACKS) : (uint32_t)maker->catalog.stacks.count - 1;
}

static void put_zone_event(struct maker *maker, uint32_t thread, uint8_t kind, uint32_t subject) {
    if (kind == LP_EVENT_FIBER)
        lp_map_put(&maker->fiber_of_thread, thread, subject + 1);
    uint32_t fiber = (uint32_t)LP_MAX(lp_map_get(&maker->fiber_of_thread, thread), 1) - 1;
    uint64_t track = lp_pair(fiber, fiber ? 0 : thread),
             depth = LP_MAX(lp_map_get(&maker->depth_of_track, track), 1) - 1;
    if (depth == 0 && kind != LP_EVENT_ZONE_BEGIN && kind != LP_EVENT_FIBER)
        return;
    lp_map_put(&maker->depth_of_track, track, depth + 1 + (kind == LP_EVENT_ZONE_BEGIN) - (kind == LP_EVENT_ZONE_END));
    uint64_t amount = below(maker, 3) ? 0 : random_word(&maker->run.seed) >> below(maker, 64);
    put(maker, thread,
        (struct lp_event){0, 0, amount, kind == LP_EVENT_ZONE_BEGIN ? any_stack(maker) : 0, 0, kind, subject});
}

/* Some addresses differ only in bits that Tracy drops. */
static void put_block_event(struct maker *maker, uint32_t thread) {
    uint32_t pool = below(maker, 3), place = below(maker, PLACES);
    uint64_t address = (uint64_t)(place % 4) << 57 | (uint64_t)(place / 4 * 16), key = lp_pair(pool, place);
    uint64_t live = lp_map_remove(&maker->size_of_block, key),
             size = live ? live - 1 : random_word(&maker->run.seed) >> (10 + below(maker, 54));
    if (!live)
        lp_map_put(&maker->size_of_block, key, size + 1);
    put(maker, thread,
        (struct lp_event){0, address, size, any_stack(maker), 0, live ? LP_EVENT_FREE : LP_EVENT_ALLOCATION, pool});
}

/* A GPU's steps nest, but their times are anything. */
static void put_gpu_zones(struct maker *maker, uint32_t thread) {
    uint32_t context = below(maker, 3) * 127, depth = 1 + below(maker, 3);
    for (uint32_t step = 0; step < 2 * depth; step++) {
        uint64_t time = random_word(&maker->run.seed) >> (10 + below(maker, 54));
        put(maker, thread,
            (struct lp_event){0, random_word(&maker->run.seed) % (maker->time + 1) << LP_GPU_BITS | context, time,
                              step < depth ? any_stack(maker) : 0, 0,
                              step < depth ? LP_EVENT_GPU_BEGIN : LP_EVENT_GPU_END,
                              step < depth ? 1 + below(maker, 3) : 0});
    }
}

static void put_note(struct maker *maker, uint32_t thread) {
    static const uint8_t image[] = {4, 0, 4, 0, 1, 2, 3, 4, 5, 6, 7, 8}, message[70000] = "a \xff\0 message";
    static const uint8_t kinds[] = {LP_EVENT_FRAME,      LP_EVENT_FRAME_SPAN, LP_EVENT_PLOT,       LP_EVENT_APP_INFO,
                                    LP_EVENT_PLOT_STYLE, LP_EVENT_FIBER_NAME, LP_EVENT_GPU_CONTEXT};
    uint32_t choice = below(maker, LP_COUNT(kinds) + 3), name = below(maker, 4) * 7;
    uint64_t amount = random_word(&maker->run.seed) >> (2 + below(maker, 62));
    if (choice < LP_COUNT(kinds) - !maker->has_gpu)
        put(maker, thread, (struct lp_event){0, below(maker, 3) * 127U, amount, 0, 0, kinds[choice], name});
    else if (choice == LP_COUNT(kinds))
        put(maker, thread,
            (struct lp_event){0, (uintptr_t)message, below(maker, 50) ? below(maker, 20) : sizeof message,
                              any_stack(maker), 0, LP_EVENT_MESSAGE,
                              below(maker, LP_SEVERITY_COUNT << LP_COLOUR_BITS)});
    else if (choice == LP_COUNT(kinds) + 1)
        put(maker, thread,
            (struct lp_event){0, (uintptr_t)image, sizeof image, 0, 0, LP_EVENT_FRAME_IMAGE, below(maker, 8)});
    else if (maker->has_gpu)
        put_gpu_zones(maker, thread);
}

static void put_anything(struct maker *maker) {
    static const uint8_t zone_kinds[] = {
        LP_EVENT_ZONE_BEGIN,  LP_EVENT_ZONE_BEGIN, LP_EVENT_ZONE_END, LP_EVENT_ZONE_END,  LP_EVENT_ZONE_VALUE,
        LP_EVENT_ZONE_RESULT, LP_EVENT_ZONE_TEXT,  LP_EVENT_FIBER,    LP_EVENT_ZONE_NAME, LP_EVENT_ZONE_COLOUR};
    static const uint8_t other_kinds[] = {LP_EVENT_SAMPLE, LP_EVENT_SAMPLE, LP_EVENT_FRAME,     LP_EVENT_USAGE,
                                          LP_EVENT_RAN,    LP_EVENT_PAUSE,  LP_EVENT_TALLY_SPAN};
    uint32_t thread = below(maker, below(maker, 2) ? 3 : BUSY_THREADS), choice = below(maker, 6),
             lock = 1 + below(maker, 2);
    uint8_t kind = zone_kinds[below(maker, LP_COUNT(zone_kinds))],
            other = other_kinds[below(maker, LP_COUNT(other_kinds))];
    bool has_subject = kind == LP_EVENT_ZONE_BEGIN || (kind >= LP_EVENT_ZONE_NAME && kind <= LP_EVENT_FIBER);
    if (choice == 0)
        put_block_event(maker, thread);
    else if (choice == 1)
        put_zone_event(maker, thread, kind, has_subject ? below(maker, 4) : 0);
    else if (choice == 2)
        put_note(maker, thread);
    else if (choice == 3)
        put(maker, thread,
            (struct lp_event){0, other == LP_EVENT_SAMPLE ? 0 : below(maker, 3000), below(maker, 5000),
                              any_stack(maker), 0, other, other == LP_EVENT_RAN ? below(maker, 4) * 171 : 0});
    else
        put(maker, thread,
            (struct lp_event){0, lock, below(maker, 2) ? 0 : below(maker, 100000), any_stack(maker), 0,
                              (uint8_t)(LP_EVENT_LOCK_BLAME + below(maker, 8)),
                              below(maker, 900) ? lock : 1 + below(maker, LP_LOCK_KIND_COUNT)});
}

static void use_each_once(struct maker *maker) {
    for (uint32_t i = 0; i < maker->run.zones + maker->run.threads + maker->run.fibers; i++) {
        uint32_t thread = i < maker->run.threads ? i : 0;
        bool is_of_zone = !thread && i >= maker->run.threads + maker->run.fibers;
        if (i >= maker->run.threads)
            put_zone_event(maker, 0, LP_EVENT_FIBER, is_of_zone ? 0 : i);
        put_zone_event(maker, thread, LP_EVENT_ZONE_BEGIN,
                       is_of_zone ? 1 + i - maker->run.threads - maker->run.fibers : 1);
        put_zone_event(maker, thread, LP_EVENT_ZONE_END, 0);
    }
}

static void play_process(struct maker *maker, uint32_t id) {
    struct lp_catalog *catalog = &maker->catalog;
    struct lp_process *process = lp_catalog_edit_process(catalog, id);
    *process = (struct lp_process){id - 1, PID, .start_time = maker->time,
                                   .ending = id == 1 ? LP_ENDING_EXEC : LP_ENDING_SIGNAL, .has_heap = true};
    LP_VECTOR_PUSH(&process->command, add_text(catalog, "program", id, 100));
    maker->first_thread = (uint32_t)catalog->threads.count;
    for (uint32_t i = 0; i < LP_MAX(BUSY_THREADS, id == 1 ? maker->run.threads : 0); i++) /* ids repeat, and one is 0 */
        *lp_catalog_edit_thread(catalog, maker->first_thread + i) =
            (struct lp_thread){id, i == 2 ? 0 : PID + (i < BUSY_THREADS ? i % 60 : i), i % 2};
    lp_outlet_switch(&maker->outlet, id);
    if (id == 1)
        use_each_once(maker);
    for (size_t i = 0; i < maker->run.events / 2; i++)
        put_anything(maker);
    lp_outlet_end_process(&maker->outlet, id);
    lp_map_deinit(&maker->fiber_of_thread);
    lp_map_deinit(&maker->depth_of_track);
    lp_map_deinit(&maker->size_of_block);
}

void write_odd_run(struct odd_run run, int fd) {
    struct maker maker = {run, .time = run.start, .has_gpu = run.seed % 2};
    struct lp_capture_output output = {.fd = fd, .is_new = true};
    lp_catalog_init(&maker.catalog);
    fill_catalog(&maker);
    struct lp_writer *writer = lp_writer_create(&output, &maker.catalog, 0);
    lp_outlet_add_sink(&maker.outlet, lp_writer_sink(writer));
    play_process(&maker, 1);
    maker.time -= LP_MIN(maker.time, 1000);
    play_process(&maker, 2);
    LP_VECTOR_PUSH(&maker.catalog.crashes, {maker.first_thread + 1, 11, any_stack(&maker)});
    lp_writer_flush(writer);
    maker.catalog.recording.state = LP_RECORDING_COMPLETE;
    lp_writer_flush(writer);
    lp_writer_destroy(writer);
    lp_catalog_deinit(&maker.catalog);
}
