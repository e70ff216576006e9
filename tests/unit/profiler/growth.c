#include "base/units.h"
#include "profiler/analysis/profile.h"
#include "tests/unit/testing.h"

enum {
    TICKS = 6000
};

/* How many bytes are live at a tick. */
typedef uint64_t shape(uint64_t tick);

struct run {
    shape *live, *first; /* of the site, and of the first of its two stacks or NULL */
    uint64_t tick_time;
    bool exits;
    uint64_t paused_for; /* at the start */
    uint64_t heap_interval;
};

static void describe(struct lp_catalog *catalog, struct run run) {
    lp_catalog_init(catalog);
    catalog->recording.duration = run.paused_for + TICKS * run.tick_time;
    *lp_catalog_edit_process(catalog, 1) = (struct lp_process){.end_time = run.exits ? catalog->recording.duration : 0};
    catalog->recording.heap_interval = run.heap_interval;
    lp_catalog_edit_thread(catalog, 1)->process = 1;
    LP_VECTOR_PUSH(&catalog->modules, {0});
    LP_VECTOR_PUSH(&catalog->frames, {.module = 1});
    lp_catalog_add_location(catalog, LP_MARKER_COUNT,
                            (struct lp_location){lp_strings_intern(&catalog->strings, "site")});
    for (size_t i = 0; i < 2; i++)
        LP_VECTOR_PUSH(&catalog->stacks, {.frame = LP_MARKER_COUNT});
    LP_VECTOR_PUSH(&catalog->marks, {0, LP_MARK_PAUSE});
    LP_VECTOR_PUSH(&catalog->marks, {run.paused_for, LP_MARK_RESUME});
}

/* Each stack has one block, which is resized at each tick. The second has all that the first has not. */
static void play(struct lp_sink *sink, struct run run) {
    struct lp_event blocks[2] = {0};
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        uint64_t time = run.paused_for + tick * run.tick_time, first = run.first ? run.first(tick) : 0;
        for (uint32_t i = 0; i < LP_COUNT(blocks); i++) {
            blocks[i].time = time;
            blocks[i].kind = LP_EVENT_FREE;
            sink->take(sink, 1, &blocks[i], tick > 0);
            blocks[i] = (struct lp_event){
                time, 16 + i, i ? run.live(tick) - first : first, LP_MARKER_COUNT + i, 1, LP_EVENT_ALLOCATION};
            sink->take(sink, 1, &blocks[i], 1);
        }
    }
    sink->end_process(sink, 1);
}

/* Returns the site's gain for each tick, or 0 if it is not listed. */
static double pace_of(struct run run) {
    struct lp_catalog catalog;
    struct lp_profile profile;
    struct lp_selection everything = {0};
    describe(&catalog, run);
    lp_profile_init(&profile, &catalog, &everything);
    profile.follows_growth = true;
    play(&profile.sink, run);
    lp_profile_find_growth(&profile);
    assert_true(profile.growth.has_judged && profile.growth.sites.count <= 1);
    const struct lp_growing_site *site = profile.growth.sites.items;
    double pace = site ? (double)site->bytes * (double)run.tick_time / (double)site->time : 0;
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
    return pace;
}

/* The steps fall differently in runs of each length, from a second to half a day. */
static void expect_pace(struct run run, double least, double most) {
    for (run.tick_time = 170 * (uint64_t)LP_MICROSECOND; run.tick_time < 8ULL * LP_SECOND;
         run.tick_time += run.tick_time / 3) {
        double pace = pace_of(run);
        if (pace < least || pace > most)
            fail_msg("a pace of %g with ticks of %s", pace, lp_show_time(run.tick_time).text);
    }
}

static uint64_t leak(uint64_t tick) {
    return 10 * tick;
}

static uint64_t level(uint64_t tick) {
    (void)tick;
    return leak(TICKS);
}

static uint64_t late_leak(uint64_t tick) {
    return tick < TICKS / 2 ? 0 : leak(tick - TICKS / 2);
}

static uint64_t cache(uint64_t tick) {
    return 1000 * LP_MIN(tick, TICKS * 3 / 4);
}

static uint64_t cache_that_slows_down(uint64_t tick) {
    return 100000000U - (100000000U >> tick / (TICKS / 12));
}

static uint64_t jump(uint64_t tick) {
    return tick < TICKS * 9 / 10 ? 100 : 1000000;
}

static uint64_t teeth;

static uint64_t sawtooth(uint64_t tick) {
    return 5000 + 300 * (tick % (TICKS / teeth + 1));
}

static uint64_t noise(uint64_t tick) {
    return 100000 +
           ((tick / 100 + teeth * 1000) * 0x9e3779b97f4a7c15U >> 20) * 0xd6e8feb86659fd93U / (UINT64_MAX / 50000);
}

static uint64_t leak_under_sawtooth(uint64_t tick) {
    return leak(tick) + sawtooth(tick);
}

static uint64_t leak_after_cache(uint64_t tick) {
    return leak(tick) + cache(10 * tick);
}

static uint64_t doubling(uint64_t tick) {
    return (uint64_t)1 << (64 - __builtin_clzll(tick + 1));
}

static uint64_t cleared_up(uint64_t tick) {
    return tick < TICKS * 19 / 20 ? leak(tick) : 0;
}

TEST(a_leak_is_listed_at_its_own_pace) {
    expect_pace((struct run){leak}, 9.9, 10.1);
    expect_pace((struct run){leak_after_cache}, 9.9, 10.1);
    expect_pace((struct run){late_leak}, 8.5, 10.1);
}

TEST(a_pause_takes_no_time) {
    expect_pace((struct run){leak, .paused_for = 1000000ULL * LP_SECOND}, 9.9, 10.1);
}

TEST(what_levels_off_is_not_listed) {
    expect_pace((struct run){cache}, 0, 0);
    expect_pace((struct run){cache_that_slows_down}, 0, 0);
    expect_pace((struct run){jump}, 0, 0);
}

TEST(nor_is_a_sawtooth_or_noise) {
    for (teeth = 2; teeth < 300; teeth += 1 + teeth / 3) {
        expect_pace((struct run){sawtooth}, 0, 0);
        expect_pace((struct run){noise}, 0, 0);
    }
}

TEST(but_a_leak_under_a_sawtooth_is) {
    for (teeth = 12; teeth < 300; teeth *= 2)
        expect_pace((struct run){leak_under_sawtooth}, 7, 13);
}

TEST(and_so_is_an_array_that_doubles) {
    expect_pace((struct run){doubling}, 1, 2);
}

TEST(clearing_up_at_exit_hides_nothing) {
    expect_pace((struct run){cleared_up, .exits = true}, 9.9, 10.1);
}

TEST(the_stacks_of_a_site_count_together) {
    expect_pace((struct run){level, leak}, 0, 0);
}

static uint64_t third_of_leak(uint64_t tick) {
    return 3 * tick;
}

TEST(each_stack_of_a_site_has_its_own_gain) {
    struct run run = {leak, third_of_leak, LP_MILLISECOND};
    struct lp_catalog catalog;
    struct lp_profile profile;
    describe(&catalog, run);
    lp_profile_init(&profile, &catalog, &(struct lp_selection){0});
    profile.follows_growth = true;
    play(&profile.sink, run);
    lp_profile_find_growth(&profile);
    const struct lp_growing_site *site = profile.growth.sites.items;
    assert_true(site && site->gains.count == 2 && 7 * site->gains.items[0].bytes == 3 * site->gains.items[1].bytes);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
}

/* The blocks are larger than the interval, so each stands for itself. */
TEST(in_a_sampled_heap_a_gain_must_be_beyond_its_error) {
    expect_pace((struct run){leak_after_cache, .heap_interval = 5000}, 9.9, 10.1);
    expect_pace((struct run){leak_after_cache, .heap_interval = 10000}, 0, 0);
}

TEST(a_pool_that_is_named_after_a_range_has_begun_is_followed) {
    enum {
        POOL = LP_POOL_MMAP + 1
    };
    struct lp_catalog catalog;
    struct lp_profile profile;
    struct lp_selection range = {.period.from = {.is_set = true}};
    describe(&catalog, (struct run){.tick_time = LP_MILLISECOND});
    lp_profile_init(&profile, &catalog, &range);
    profile.follows_growth = true;
    lp_profile_begin_period(&profile, 1);
    LP_VECTOR_EXTEND(&catalog.pools, POOL + 1);
    for (uint64_t tick = 1; tick < TICKS; tick++) {
        struct lp_event block = {tick * LP_MILLISECOND, 16 * tick, 10, LP_MARKER_COUNT, 1, LP_EVENT_ALLOCATION, POOL};
        profile.sink.take(&profile.sink, 1, &block, 1);
    }
    profile.sink.end_process(&profile.sink, 1);
    lp_profile_find_growth(&profile);
    assert_int_equal(profile.pools[POOL]->growth.sites.count, 1);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_is_listed_at_its_own_pace),
        cmocka_unit_test(a_pause_takes_no_time),
        cmocka_unit_test(what_levels_off_is_not_listed),
        cmocka_unit_test(nor_is_a_sawtooth_or_noise),
        cmocka_unit_test(but_a_leak_under_a_sawtooth_is),
        cmocka_unit_test(and_so_is_an_array_that_doubles),
        cmocka_unit_test(clearing_up_at_exit_hides_nothing),
        cmocka_unit_test(the_stacks_of_a_site_count_together),
        cmocka_unit_test(each_stack_of_a_site_has_its_own_gain),
        cmocka_unit_test(in_a_sampled_heap_a_gain_must_be_beyond_its_error),
        cmocka_unit_test(a_pool_that_is_named_after_a_range_has_begun_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
