/* Threads send calls, jumps, locks and mappings at random, many of which make no sense together. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/analysis/profile.h"
#include "profiler/capture/reader.h"
#include "profiler/capture/writer.h"
#include "tests/unit/profiler/fake_image.h"
#include "tests/unit/testing.h"

#include "agent/ring.h"

enum {
    THREADS = 3,
    PAGE = 4096
};

struct run {
    struct fake_image *fake;
    uint64_t seed, ticks;
    struct lp_ring rings[THREADS][2]; /* events and nested */
    uint64_t plain_calls;
};

static void put(struct run *run, struct lp_ring *ring, enum lp_record_kind kind, void *record, size_t size) {
    uint64_t stamp = lp_stamp(run->ticks += random_below(&run->seed, 100), kind);
    memcpy(record, &stamp, sizeof stamp);
    memcpy(lp_ring_reserve(ring, size), record, size);
    lp_ring_commit(ring, size);
}

#define PUT(run, ring, kind, type, detail, ...)                                                                        \
    put(run, ring, kind, &(type){{0, sizeof(type), detail}, __VA_ARGS__}, sizeof(type))

static void put_call(struct run *run, struct lp_ring *ring, uint64_t sp) {
    uint64_t hook = random_below(&run->seed, FAKE_HOOKS), a = random_below(&run->seed, 9),
             b = random_below(&run->seed, 9);
    uint64_t flags = random_below(&run->seed, 4) ? 0 : random_below(&run->seed, 3);
    PUT(run, ring, LP_RECORD_ARGUMENTS, struct lp_arguments_record, a % 2, {16 * a, b});
    put(run, ring, LP_RECORD_ENTER, &(struct lp_enter_record){0, sp, hook << 32 | flags << 16},
        sizeof(struct lp_enter_record));
    run->plain_calls += hook == 0;
}

static void put_lock(struct run *run, struct lp_ring *ring, uint32_t step, uint32_t which) {
    struct lp_wait_record wait = {
        {{0, sizeof wait, step}, 16 * (uint64_t)(which % 3), .kind = (uint8_t)(which % LP_LOCK_KIND_COUNT)}};
    put(run, ring, LP_RECORD_LOCK, &wait, sizeof wait);
}

static void put_anything(struct run *run) {
    struct lp_ring *events = run->rings[random_below(&run->seed, THREADS)];
    struct lp_ring *either = events + (random_below(&run->seed, 20) == 0);
    uint32_t choice = random_below(&run->seed, 20), a = random_below(&run->seed, 9), b = random_below(&run->seed, 20);
    uint64_t sp = 0x1000 + 16 * b;
    if (choice < 9)
        put_call(run, either, sp);
    else if (choice < 15)
        put(run, either, LP_RECORD_LEAVE, &(struct lp_leave_record){0, sp, 16 * a}, sizeof(struct lp_leave_record));
    else if (choice < 17)
        PUT(run, events, choice == 15 ? LP_RECORD_JUMP : LP_RECORD_SWITCH, struct lp_place_record, 0,
            choice == 15 ? sp : a % 4);
    else if (choice < 19)
        put_lock(run, events, b % 5, a);
    else
        PUT(run, events, LP_RECORD_MAPPING, struct lp_mapping_record, b % 4, (uint64_t)PAGE * (1 + b),
            (uint64_t)PAGE * a);
}

/* Returns a descriptor of the capture. */
static int play(struct run *run, uint64_t min_zone) {
    struct fake_image *fake = run->fake = fake_image_create(THREADS);
    struct lp_capture_output output = {.fd = memfd_create("capture", 0), .is_new = true};
    struct lp_writer *writer = lp_writer_create(&output, &fake->catalog, 0);
    lp_outlet_add_sink(&fake->collection.outlet, lp_writer_sink(writer));
    fake->image->calls.min_zone = min_zone;
    for (size_t i = 0; i < THREADS; i++) {
        struct lp_slot *slot = fake->slots[i];
        lp_ring_init(&run->rings[i][0], &slot->events, (char *)slot + LP_EVENT_RING_OFFSET, LP_EVENT_CHUNKS,
                     LP_FULL_WAIT);
        lp_ring_init(&run->rings[i][1], &slot->nested, (char *)slot + LP_NESTED_RING_OFFSET, LP_NESTED_CHUNKS,
                     LP_FULL_WAIT);
    }
    for (int step = 1; step <= 5000; step++) {
        put_anything(run);
        if (step % 100 == 0)
            lp_image_drain(fake->image, run->ticks);
    }
    lp_image_finish(fake->image, run->ticks);
    lp_outlet_end_process(&fake->collection.outlet, fake->image->process);
    fake->catalog.recording.state = LP_RECORDING_COMPLETE;
    lp_writer_flush(writer);
    lp_writer_destroy(writer);
    lseek(output.fd, 0, SEEK_SET);
    return output.fd;
}

struct reading {
    struct lp_catalog catalog;
    struct lp_selection everything;
    struct lp_profile profile;
};

/* The reader refuses zones that are not balanced and frees that match nothing, and ends what is left open. */
static void play_and_read_back(uint64_t seed, uint64_t min_zone, struct reading *reading) {
    struct run run = {.seed = seed};
    struct keeper kept = NEW_KEEPER;
    int fd = play(&run, min_zone);
    lp_catalog_init(&reading->catalog);
    lp_profile_init(&reading->profile, &reading->catalog, &reading->everything);
    assert_null(
        lp_capture_read(fd, "file", &reading->catalog, &(struct lp_outlet){{&kept.sink, &reading->profile.sink}, 2}));
    assert_int_equal(reading->catalog.recording.state, LP_RECORDING_COMPLETE);
    assert_int_equal(reading->catalog.recording.lost_events, 0);
    assert_int_equal(kept.events.count, run.fake->kept.events.count);
    for (size_t i = 0; i < kept.events.count; i++) {
        assert_memory_equal(&kept.events.items[i], &run.fake->kept.events.items[i],
                            offsetof(struct lp_event, kind) + 1);
        assert_int_equal(kept.events.items[i].subject, run.fake->kept.events.items[i].subject);
    }
    assert_int_equal(reading->profile.zones.zones.items[1]->calls.durations.count, run.plain_calls);
    LP_VECTOR_DEINIT(&kept.events);
    fake_image_destroy(run.fake);
    close(fd);
}

static void release(struct reading *reading) {
    lp_profile_deinit(&reading->profile);
    lp_catalog_deinit(&reading->catalog);
}

TEST(zones_are_balanced_and_min_zone_changes_no_figure) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct reading all = {0}, slow = {0};
        play_and_read_back(seed, 0, &all);
        play_and_read_back(seed, 500, &slow);
        for (size_t zone = 1; zone <= FAKE_HOOKS; zone++) {
            const struct lp_zone_figures *a = all.profile.zones.zones.items[zone],
                                         *b = slow.profile.zones.zones.items[zone];
            if (!a)
                continue;
            assert_int_equal(a->calls.durations.count, b->calls.durations.count);
            assert_int_equal(a->calls.durations.most, b->calls.durations.most);
            assert_int_equal(a->total, b->total);
            assert_int_equal(a->self, b->self);
            assert_memory_equal(&a->inside, &b->inside, sizeof a->inside);
        }
        release(&all);
        release(&slow);
    }
}

TEST(a_percentile_is_within_two_percent) {
    struct lp_durations durations = {0};
    for (uint64_t each = 1; each <= 100000; each++)
        lp_durations_add(&durations, 1, each * 1000);
    for (unsigned percent = 1; percent <= 100; percent++)
        assert_in_range(lp_durations_percentile(&durations, percent), percent * 980000, percent * 1020000);
    lp_durations_deinit(&durations);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_are_balanced_and_min_zone_changes_no_figure),
        cmocka_unit_test(a_percentile_is_within_two_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
