#include <string.h>

#include "profiler/analysis/profile.h"
#include "tests/unit/profiler/random_run.h"
#include "tests/unit/testing.h"

enum {
    PROCESSES_MAX = 4,
    STACKS_MAX = 64
};

/* The plain way: a copy of every stack's bytes at each new peak. */
static uint64_t find_peak(const event_list *events, const struct lp_catalog *catalog, uint64_t at_peak[STACKS_MAX]) {
    uint64_t live[PROCESSES_MAX][STACKS_MAX] = {{0}}, totals[PROCESSES_MAX] = {0}, peak = 0;
    LP_VECTOR_EACH (event, events) {
        if (event->kind > LP_EVENT_FREE)
            continue;
        uint32_t process = catalog->threads.items[event->thread].process;
        uint64_t change = event->kind == LP_EVENT_FREE ? -event->amount : event->amount;
        live[process][event->stack] += change;
        if ((totals[process] += change) > peak) {
            peak = totals[process];
            memcpy(at_peak, live[process], sizeof live[process]);
        }
    }
    return peak;
}

TEST(the_peak_is_what_a_copy_at_each_peak_would_give) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct lp_catalog catalog;
        struct lp_profile profile;
        struct keeper kept = NEW_KEEPER;
        struct lp_selection everything = {0};
        struct lp_outlet outlet = {.sinks = {&profile.sink, &kept.sink}, .sink_count = 2};
        lp_catalog_init(&catalog);
        lp_profile_init(&profile, &catalog, &everything);
        play_random_run(seed, 5000, &catalog, &outlet);

        uint64_t at_peak[STACKS_MAX] = {0};
        assert_int_equal(profile.total.of[LP_METRIC_PEAK_BYTES], find_peak(&kept.events, &catalog, at_peak));
        LP_VECTOR_EACH (entry, &profile.stacks)
            assert_int_equal(entry->costs.of[LP_METRIC_PEAK_BYTES], at_peak[entry->stack]);
        LP_VECTOR_DEINIT(&kept.events);
        lp_profile_deinit(&profile);
        lp_catalog_deinit(&catalog);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_peak_is_what_a_copy_at_each_peak_would_give)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
