#include "profiler/analysis/profile.h"
#include "tests/unit/testing.h"

static void add_process(struct lp_catalog *catalog, uint32_t id, uint32_t parent, uint32_t pid) {
    *lp_catalog_edit_process(catalog, id) = (struct lp_process){parent, pid};
}

static void add_thread(struct lp_catalog *catalog, uint32_t process, uint32_t tid) {
    *lp_catalog_edit_thread(catalog, (uint32_t)catalog->threads.count) = (struct lp_thread){process, tid};
}

/* Takes the catalog. */
static void expect_population(struct lp_catalog *catalog, size_t pids, size_t threads) {
    struct lp_profile profile;
    struct lp_selection everything = {0};
    lp_profile_init(&profile, catalog, &everything);
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        profile.sink.end_process(&profile.sink, id);
    struct lp_population population = lp_profile_population(&profile);
    assert_int_equal(population.pids, pids);
    assert_int_equal(population.threads, threads);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(catalog);
}

TEST(exec_makes_no_new_process_or_thread) {
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    for (uint32_t id = 1; id <= 3; id++) {
        add_process(&catalog, id, id - 1, 100);
        add_thread(&catalog, id, 100);
    }
    add_thread(&catalog, 3, 101);
    expect_population(&catalog, 1, 2);
}

TEST(an_id_that_is_given_out_again_counts_again) {
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    add_process(&catalog, 1, 0, 100);
    add_thread(&catalog, 1, 104);
    for (uint32_t id = 2; id <= 3; id++) {
        add_process(&catalog, id, 1, 200);
        add_thread(&catalog, id, 204);
        add_thread(&catalog, 1, 108);
    }
    expect_population(&catalog, 3, 5);
}

TEST(a_pool_that_is_named_late_knows_the_processes_that_have_ended) {
    struct lp_catalog catalog;
    struct lp_profile profile;
    struct lp_selection everything = {0};
    lp_catalog_init(&catalog);
    lp_profile_init(&profile, &catalog, &everything);
    add_process(&catalog, 1, 0, 100);
    add_process(&catalog, 2, 1, 200);
    profile.sink.end_process(&profile.sink, 1);
    LP_VECTOR_EXTEND(&catalog.pools, 3);
    profile.sink.end_process(&profile.sink, 2);
    assert_int_equal(lp_profile_population(profile.pools[2]).pids, 2);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exec_makes_no_new_process_or_thread),
        cmocka_unit_test(an_id_that_is_given_out_again_counts_again),
        cmocka_unit_test(a_pool_that_is_named_late_knows_the_processes_that_have_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
