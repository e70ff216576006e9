/* The same calls are recorded with and without --min-zone, and the figures of ranges are compared. */
#include "base/units.h"
#include "profiler/analysis/clipper.h"
#include "tests/unit/profiler/fake_image.h"
#include "tests/unit/testing.h"

enum {
    THREADS = 2,
    ZONES = 3,
    DEPTH_MAX = 4,
    MIN_ZONE = 200 * LP_MICROSECOND
};

static uint32_t add_zone(struct fake_image *fake) {
    LP_VECTOR_PUSH(&fake->collection.hooks.hooks, {{.is_zone = true}, (uint32_t)fake->catalog.zones.count});
    LP_VECTOR_PUSH(&fake->catalog.zones, {0});
    return (uint32_t)fake->collection.hooks.hooks.count - 1;
}

static struct fake_image *play(uint64_t seed, uint64_t min_zone, int steps) {
    struct fake_image *fake = fake_image_create(THREADS);
    struct lp_image *image = fake->image;
    image->calls.min_zone = min_zone;
    lp_outlet_switch(&fake->collection.outlet, image->process);
    uint64_t hooks[ZONES], depths[THREADS] = {0};
    for (size_t i = 0; i < ZONES; i++)
        hooks[i] = add_zone(fake);
    for (int step = 1; step <= steps; step++) {
        image->time += 1 + random_below(&seed, random_below(&seed, 100) ? 10 * LP_MICROSECOND : LP_MILLISECOND);
        uint32_t thread = random_below(&seed, THREADS);
        struct lp_lane *lane = image->lanes.items[thread];
        uint64_t *depth = &depths[thread];
        if (random_below(&seed, 200) == 0)
            lp_end_frame(image, lane);
        else if (*depth == 0 || (*depth < DEPTH_MAX && random_below(&seed, 5) < 2))
            lp_calls_enter(image, &lane->events, 0x1000 - 16 * ++*depth, hooks[random_below(&seed, ZONES)] << 32);
        else
            lp_calls_leave(image, &lane->events, 0x1000 - 16 * (*depth)--, 0);
        if (min_zone && step % 100 == 0)
            lp_calls_catch_up(image);
    }
    lp_image_finish(image, image->time);
    lp_outlet_flush(&fake->collection.outlet);
    return fake;
}

struct reading {
    struct lp_selection selection;
    struct lp_profile profile;
};

static void read_range(struct reading *reading, const struct fake_image *fake, uint64_t from, uint64_t to) {
    *reading = (struct reading){.selection.period = {{true, .time = from}, {true, .time = to}}};
    lp_profile_init(&reading->profile, &fake->catalog, &reading->selection);
    struct lp_clipper clipper;
    lp_clipper_init(&clipper, &reading->profile, &reading->selection.period);
    clipper.sink.take(&clipper.sink, fake->image->process, fake->kept.events.items, fake->kept.events.count);
    clipper.sink.end_process(&clipper.sink, fake->image->process);
}

static const struct lp_zone_figures *figures_of(const struct reading *reading, size_t zone) {
    static const struct lp_zone_figures NONE;
    const struct lp_zone_profile *zones = &reading->profile.zones;
    return zone < zones->zones.count && zones->zones.items[zone] ? zones->zones.items[zone] : &NONE;
}

/* Returns how many calls are uncertain. */
static uint64_t check_bounds(const struct fake_image *all, const struct fake_image *slow, uint64_t from, uint64_t to) {
    struct reading truth, tallied;
    read_range(&truth, all, from, to);
    read_range(&tallied, slow, from, to);
    for (size_t zone = 1; zone < all->catalog.zones.count; zone++) {
        const struct lp_zone_figures *right = figures_of(&truth, zone), *least = figures_of(&tallied, zone);
        assert_in_range(right->calls.durations.count, least->calls.durations.count,
                        least->calls.durations.count + least->uncertain.count);
        assert_in_range(right->total, least->total, least->total + least->uncertain.total);
        assert_in_range(right->self, least->self, least->self + least->uncertain.self);
    }
    uint64_t uncertain = lp_zone_profile_uncertainty(&tallied.profile.zones).count;
    lp_profile_deinit(&truth.profile);
    lp_profile_deinit(&tallied.profile);
    return uncertain;
}

TEST(the_true_figures_of_any_range_lie_within_the_bounds) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct fake_image *all = play(seed, 0, 20000), *slow = play(seed, MIN_ZONE, 20000);
        uint64_t choices = seed, end = all->image->time;
        assert_int_equal(check_bounds(all, slow, 0, end + 1), 0);
        for (int i = 0; i < 40; i++) {
            uint64_t from = random_below(&choices, end);
            check_bounds(all, slow, from, from + 1 + (random_below(&choices, end) >> random_below(&choices, 12)));
        }
        fake_image_destroy(all);
        fake_image_destroy(slow);
    }
}

TEST(the_slowest_frames_are_exact_and_the_capture_stays_small) {
    struct fake_image *all = play(1, 0, 300000), *slow = play(1, 100 * MIN_ZONE, 300000);
    struct reading whole;
    read_range(&whole, slow, 0, UINT64_MAX);
    for (size_t i = 0; i < LP_SLOWEST_KEPT; i++) {
        const struct lp_call *frame = &whole.profile.frames.main.times.slowest[i];
        assert_true(frame->duration > 0);
        assert_int_equal(check_bounds(all, slow, frame->start, frame->start + frame->duration), 0);
    }
    assert_true(slow->kept.events.count < all->kept.events.count / 4);
    lp_profile_deinit(&whole.profile);
    fake_image_destroy(all);
    fake_image_destroy(slow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_true_figures_of_any_range_lie_within_the_bounds),
        cmocka_unit_test(the_slowest_frames_are_exact_and_the_capture_stays_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
