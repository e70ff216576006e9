/* A capture of version 1, spelt out from docs/capture-format.md with none of the writer's code or names. Users keep
 * their captures, so this test is only ever added to. */
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "profiler/capture/event_columns.h"
#include "profiler/capture/reader.h"
#include "tests/unit/profiler/random_run.h"
#include "tests/unit/testing.h"
#include "wire/heap_sampling.h"

static struct lp_buffer of_numbers(const uint64_t *numbers, size_t count) {
    struct lp_buffer bytes = {0};
    for (size_t i = 0; i < count; i++)
        lp_buffer_put_varint(&bytes, numbers[i]);
    return bytes;
}

/* A character is a number too, so a short text is its length and its characters. */
#define NUMBERS(...) of_numbers((const uint64_t[]){__VA_ARGS__}, LP_COUNT(((uint64_t[]){__VA_ARGS__})))

/* Each of these three takes the buffers that it is given by value. */
static void put_entry(struct lp_buffer *out, unsigned kind, struct lp_buffer fields) {
    lp_buffer_put_varint(out, kind);
    lp_buffer_put_sized(out, fields.bytes, fields.size);
    lp_buffer_deinit(&fields);
}

static void put_block(struct lp_buffer *file, unsigned kind, struct lp_buffer content) {
    uint8_t stored[4096];
    size_t size = ZSTD_compress(stored, sizeof stored, content.bytes, content.size, 1);
    const uint64_t fields[] = {kind, size, content.size, XXH3_64bits(stored, size)};
    for (size_t i = 0; i < LP_COUNT(fields); i++)
        lp_buffer_put_fixed(file, fields[i], 4);
    lp_buffer_put_fixed(file, XXH3_64bits(file->bytes + file->size - 16, 16), 4);
    lp_buffer_put(file, stored, size);
    lp_buffer_deinit(&content);
}

static void put_events(struct lp_buffer *file, struct lp_buffer columns[9]) {
    struct lp_buffer content = NUMBERS(9);
    for (size_t i = 0; i < 9; i++)
        lp_buffer_put_varint(&content, columns[i].size);
    for (size_t i = 0; i < 9; i++) {
        lp_buffer_put(&content, columns[i].bytes, columns[i].size);
        lp_buffer_deinit(&columns[i]);
    }
    put_block(file, 2, content);
}

/* With an entry of each kind. */
static struct lp_buffer begin_file(void) {
    struct lp_buffer file = {0}, entries = {0};
    lp_buffer_put(&file, "\x89limpet\n\1\0\0\0", 12);
    put_entry(&entries, 2, NUMBERS(1, 'a'));
    put_entry(&entries, 2, NUMBERS(1, 'b'));
    put_entry(&entries, 3, NUMBERS(1, 5, 2, 7, 8));
    put_entry(&entries, 4, NUMBERS(1, 0x1234));
    put_entry(&entries, 5, NUMBERS(3, 5));
    put_entry(&entries, 6, NUMBERS(5, 4, 40, 1, 5, 6, 77));
    put_entry(&entries, 7, NUMBERS(1, 0, 100, 10, 900, 2, 11, 500, 4096, 1 + 2 + 8, 5, 6, 1, 5));
    put_entry(&entries, 7, NUMBERS(2, 1, 200, 20, 800, 3, 0, 0, 0, 1 + 4 + 16, 0, 0, 0));
    put_entry(&entries, 8, NUMBERS(1, 1, 101, 6));
    put_entry(&entries, 9, NUMBERS(1, 1, 'c', 1, 'm'));
    put_entry(&entries, 10, NUMBERS(1, 11, 5, 1, 0xbad));
    put_entry(&entries, 11, NUMBERS(5, 1, 6, 1, 0, 0x102030));
    put_entry(&entries, 12, NUMBERS(1, 2, 5, 0x77, 6));
    put_entry(&entries, 13, NUMBERS(5));
    put_entry(&entries, 13, NUMBERS(6));
    put_entry(&entries, 14, NUMBERS(9, 1, 1, 5, 0, 4));
    put_entry(&entries, 15, NUMBERS(1, 5));
    put_entry(&entries, 16, NUMBERS(1, 6));
    put_entry(&entries, 17, NUMBERS(50, 2, 5));
    put_entry(&entries, 1, NUMBERS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23));
    put_block(&file, 1, entries);
    return file;
}

/* Takes `file`. */
static event_list read_file(struct lp_buffer file, struct lp_catalog *catalog) {
    struct keeper kept = NEW_KEEPER;
    int fd = memfd_create("capture", 0);
    assert_int_equal(pwrite(fd, file.bytes, file.size, 0), file.size);
    lp_catalog_init(catalog);
    assert_null(lp_capture_read(fd, "file", catalog, &(struct lp_outlet){{&kept.sink}, 1}));
    assert_int_equal(catalog->warnings.count, 1);
    lp_buffer_deinit(&file);
    close(fd);
    return kept.events;
}

/* Takes both. */
static void check_same(struct lp_buffer found, struct lp_buffer wanted) {
    assert_int_equal(found.size, wanted.size);
    assert_memory_equal(found.bytes, wanted.bytes, wanted.size);
    lp_buffer_deinit(&found);
    lp_buffer_deinit(&wanted);
}

static void check_recording(struct lp_recording r) {
    check_same(NUMBERS(r.started_at, r.root_pid, r.records_heap, r.sample_period, r.timers_used, r.lost_events,
                       r.lost_samples, r.duration, r.collector_cpu_time, r.state, r.waits_for_children, r.locks,
                       r.records_zones, r.records_waits, r.records_frames, r.min_zone, r.tick, r.machine, r.scans_leaks,
                       r.is_attached, r.heap_interval, r.has_announced_locks, r.has_zone_socket),
               NUMBERS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23));
}

static struct lp_buffer facts_of(struct lp_process p) {
    return NUMBERS(p.parent, p.pid, p.start_time, p.end_time, p.ending, p.code, p.cpu_time, p.peak_rss,
                   p.peak_rss_is_final, p.has_heap, p.has_gaps, p.has_frames, p.is_zone_socket, p.scan, p.path,
                   p.command.count);
}

static void check_code(const struct lp_catalog *catalog) {
    struct lp_module module = catalog->modules.items[1];
    struct lp_frame frame = catalog->frames.items[5];
    struct lp_location place = catalog->locations.items[frame.first_location];
    struct lp_zone zone = catalog->zones.items[1];
    static const char *const strings[] = {"", "[truncated]", "[kernel]", "[unsampled]", "[limpet]", "a", "b"};
    for (uint32_t id = 0; id < LP_COUNT(strings); id++)
        assert_string_equal(lp_catalog_text(catalog, id), strings[id]);
    check_same(NUMBERS(module.kind, module.path, module.build_id.size, module.build_id.bytes[1]), NUMBERS(1, 5, 2, 8));
    check_same(NUMBERS(frame.module, frame.address, frame.extent.offset, frame.extent.size), NUMBERS(1, 0x1234, 4, 40));
    check_same(NUMBERS(place.function, place.file, place.line), NUMBERS(5, 6, 77));
    check_same(NUMBERS(catalog->stacks.items[5].caller, catalog->stacks.items[5].frame), NUMBERS(1, 5));
    check_same(
        NUMBERS(zone.name, zone.module, zone.refusal, zone.is_wait, zone.is_instrumented, zone.colour, zone.entry),
        NUMBERS(5, 1, 6, 1, 0, 0x102030, 5));
}

TEST(the_entries_of_the_catalog) {
    struct lp_catalog catalog;
    assert_int_equal(read_file(begin_file(), &catalog).count, 0);
    check_recording(catalog.recording);
    check_code(&catalog);
    check_same(facts_of(catalog.processes.items[1]),
               NUMBERS(0, 100, 10, 900, 2, 11, 500, 4096, 1, 1, 0, 1, 0, 5, 6, 1));
    check_same(facts_of(catalog.processes.items[2]), NUMBERS(1, 200, 20, 800, 3, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0));

    struct lp_thread thread = catalog.threads.items[1];
    struct lp_warning warning = catalog.warnings.items[0];
    struct lp_crash crash = catalog.crashes.items[0];
    struct lp_lock lock = catalog.locks.items[1];
    struct lp_deadlock_step step = catalog.deadlocks.items[0];
    struct lp_mark mark = catalog.marks.items[0];
    check_same(NUMBERS(thread.process, thread.tid, thread.name), NUMBERS(1, 101, 6));
    check_same(NUMBERS(warning.process, (uint8_t)*warning.code, (uint8_t)*warning.message), NUMBERS(1, 'c', 'm'));
    check_same(NUMBERS(crash.thread, crash.signal, crash.stack, crash.has_address, crash.address),
               NUMBERS(1, 11, 5, 1, 0xbad));
    check_same(NUMBERS(lock.kind, lock.home, lock.stack, lock.address, lock.name), NUMBERS(1, 2, 5, 0x77, 6));
    check_same(NUMBERS(catalog.pools.items[0], catalog.pools.items[1]), NUMBERS(5, 6));
    check_same(NUMBERS(step.cycle, step.thread, step.lock, step.stack, step.holder, step.holder_site),
               NUMBERS(9, 1, 1, 5, 0, 4));
    check_same(NUMBERS(catalog.unrecorded.items[0].parent, catalog.unrecorded.items[0].path), NUMBERS(1, 6));
    check_same(NUMBERS(mark.time, mark.kind, mark.text), NUMBERS(50, 2, 5));
    lp_catalog_deinit(&catalog);
}

static struct lp_buffer fields_of(struct lp_event event) {
    return NUMBERS(event.time, event.address, event.amount, event.stack, event.thread, event.kind, event.subject);
}

TEST(the_operations_of_events) {
    struct lp_buffer file = begin_file();
    put_events(&file,
               (struct lp_buffer[]){
                   NUMBERS(10, 0, 0, 3, 1, 2, 11, 6, 7, 9, 8, 4, 5, 9, 9, 12),
                   NUMBERS(0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1),
                   NUMBERS(5, 4, 5, 5),
                   NUMBERS(24, 10, 20, 4096),
                   NUMBERS(0x200, 4 | 8ULL << 60, 0x1000),
                   NUMBERS(5 | 8ULL << 60),
                   NUMBERS(1, 200, 1, 7, 0, 0, 42, 2, 5, 1000, 2, 300, 32, 3 << 24, 5, 2, 0, 17, 1, 5, 70, 30, 1),
                   NUMBERS(1),
                   NUMBERS('h', 'i'),
               });
    static const struct lp_event wanted[] = {
        {100, 0x1000, 24, 5, 1, LP_EVENT_ALLOCATION}, {101, 0x1028, 10, 4, 1, LP_EVENT_ALLOCATION},
        {102, 0x1028, 10, 4, 1, LP_EVENT_FREE},       {103, 0x1028, 20, 5, 1, LP_EVENT_ALLOCATION},
        {104, 0x1000, 24, 5, 1, LP_EVENT_FREE},       {105, 0x8000, 4096, 5, 1, LP_EVENT_REMAINDER, 1},
        {106, 0, 0, 0, 1, LP_EVENT_ZONE_BEGIN, 1},    {107, 1, 42, 0, 1, LP_EVENT_ZONE_VALUE},
        {108, 0, 0, 0, 1, LP_EVENT_ZONE_END},         {109, 0, 1000, 5, 1, LP_EVENT_SAMPLE},
        {110, 0, 300, 2, 1, LP_EVENT_CPU_TIME},       {111, 0, 2, 5, 1, LP_EVENT_MESSAGE, 3 << 24},
        {112, 16, 70, 5, 1, LP_EVENT_LOCK_WAIT, 1},
    };
    struct lp_catalog catalog;
    event_list events = read_file(file, &catalog);
    assert_int_equal(events.count, LP_COUNT(wanted));
    for (size_t i = 0; i < events.count; i++) {
        if (events.items[i].kind == LP_EVENT_MESSAGE)
            events.items[i].address = 0; /* of its text, which was only lent */
        check_same(fields_of(events.items[i]), fields_of(wanted[i]));
    }
    LP_VECTOR_DEINIT(&events);
    lp_catalog_deinit(&catalog);
}

TEST(an_event_of_a_later_kind_is_skipped) {
    struct lp_buffer file = begin_file();
    put_events(&file,
               (struct lp_buffer[9]){NUMBERS(10, 9, 9),
                                     NUMBERS(3, 4), [6] = NUMBERS(1, 200, 1000, 77, 88, 99, 20, 24, 0, 0, 5, 2)});
    struct lp_catalog catalog;
    event_list events = read_file(file, &catalog);
    assert_int_equal(events.count, 1);
    check_same(fields_of(events.items[0]), fields_of((struct lp_event){107, 11, 5, 0, 1, LP_EVENT_USAGE}));
    LP_VECTOR_DEINIT(&events);
    lp_catalog_deinit(&catalog);
}

static void check_counting(unsigned first, struct lp_buffer values) {
    for (size_t i = 0; i < values.size; i++)
        assert_int_equal(values.bytes[i], first + i);
    lp_buffer_deinit(&values);
}

TEST(the_numbers_of_kinds) {
    check_counting(5, NUMBERS(LP_EVENT_ZONE_BEGIN, LP_EVENT_ZONE_END, LP_EVENT_ZONE_VALUE, LP_EVENT_ZONE_RESULT,
                              LP_EVENT_ZONE_COLOUR, LP_EVENT_ZONE_NAME, LP_EVENT_ZONE_TEXT, LP_EVENT_ZONE_TALLY,
                              LP_EVENT_INNER_TALLY, LP_EVENT_FIBER, LP_EVENT_FRAME));
    check_counting(16, NUMBERS(LP_EVENT_LOCK_BLAME, LP_EVENT_LOCK_WAIT, LP_EVENT_LOCK_TAKE, LP_EVENT_LOCK_RELEASE,
                               LP_EVENT_LOCK_HELD, LP_EVENT_LOCK_BLOCKED, LP_EVENT_LOCK_GIVEN_UP, LP_EVENT_LOCK_MARK));
    check_counting(24, NUMBERS(LP_EVENT_USAGE, LP_EVENT_RAN, LP_EVENT_PAUSE, LP_EVENT_LEAK, LP_EVENT_RESUME,
                               LP_EVENT_MARK, LP_EVENT_FRAME_SPAN, LP_EVENT_PLOT, LP_EVENT_MESSAGE,
                               LP_EVENT_FRAME_IMAGE, LP_EVENT_GPU_BEGIN, LP_EVENT_GPU_END, LP_EVENT_APP_INFO,
                               LP_EVENT_PLOT_STYLE, LP_EVENT_FIBER_NAME, LP_EVENT_GPU_CONTEXT, LP_EVENT_TALLY_SPAN));
    check_counting(0, NUMBERS(LP_RECORDING_UNFINISHED, LP_RECORDING_COMPLETE, LP_RECORDING_STOPPED));
    check_counting(0, NUMBERS(LP_LOCKS_OFF, LP_LOCKS_CONTENDED, LP_LOCKS_ALL));
    check_counting(0, NUMBERS(LP_MODULE_FILE, LP_MODULE_KERNEL_PAGE, LP_MODULE_GENERATED));
    check_counting(
        0, NUMBERS(LP_ENDING_UNKNOWN, LP_ENDING_EXIT, LP_ENDING_SIGNAL, LP_ENDING_EXEC, LP_ENDING_STILL_RUNNING));
    check_counting(0, NUMBERS(LP_SCAN_NOT_TRIED, LP_SCAN_DONE, LP_SCAN_NO_PROC, LP_SCAN_NO_MEMORY,
                              LP_SCAN_RESTLESS_THREAD, LP_SCAN_OWN_ALLOCATOR, LP_SCAN_MISSED_FREES));
    check_counting(0, NUMBERS(LP_LOCK_MUTEX, LP_LOCK_RWLOCK, LP_LOCK_SPIN, LP_LOCK_SEMAPHORE, LP_LOCK_BARRIER,
                              LP_LOCK_CONDITION, LP_LOCK_JOIN));
    check_counting(0, NUMBERS(LP_LOCK_ELSEWHERE, LP_LOCK_IN_MODULE, LP_LOCK_IN_BLOCK, LP_LOCK_ANNOUNCED));
    check_counting(0, NUMBERS(LP_POOL_HEAP, LP_POOL_MMAP));
    check_counting(0, NUMBERS(LP_MARK_TEXT, LP_MARK_PAUSE, LP_MARK_RESUME));
    check_counting(0, NUMBERS(LP_PLOT_OF_NUMBERS, LP_PLOT_OF_BYTES, LP_PLOT_OF_PERCENT, LP_PLOT_OF_WATTS));
    check_same(NUMBERS(LP_TIMER_USED_PERF, LP_TIMER_USED_POSIX, LP_TIMER_USED_THREAD, LP_PLOT_HAS_STEPS,
                       LP_PLOT_IS_FILLED, LP_COLOUR_BITS, LP_GPU_BITS),
               NUMBERS(1, 2, 4, 4, 8, 24, 8));
}

TEST(the_size_classes_and_the_weights_of_sampled_blocks) {
    static struct lp_address_model model;
    static const uint64_t sizes[] = {0, 24, 25, 40, 41, 1032, 1033, UINT64_MAX},
                          classes[] = {0, 0, 1, 1, 2, 63, 64, 64};
    for (size_t i = 0; i < LP_COUNT(sizes); i++)
        assert_ptr_equal(lp_size_class_of(&model, sizes[i]), &model.classes[classes[i]]);
    assert_int_equal(LP_FREED_REMEMBERED, 32);
    check_same(
        NUMBERS(lp_heap_weight(100, 0), lp_heap_weight(100, 33), lp_heap_weight(100, 50), lp_heap_weight(100, 500)),
        NUMBERS(100, 4, 2, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_entries_of_the_catalog),
        cmocka_unit_test(the_operations_of_events),
        cmocka_unit_test(an_event_of_a_later_kind_is_skipped),
        cmocka_unit_test(the_numbers_of_kinds),
        cmocka_unit_test(the_size_classes_and_the_weights_of_sampled_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
