#include <string.h>

#include "profiler/check/volatile_arguments.h"
#include "tests/unit/testing.h"

static void check_pairs(const char *const (*pairs)[2], enum lp_variation expected) {
    for (; (*pairs)[0]; pairs++)
        if (lp_variation_between((*pairs)[0], (*pairs)[1]) != expected ||
            lp_variation_between((*pairs)[1], (*pairs)[0]) != expected)
            fail_msg("%s and %s", (*pairs)[0], (*pairs)[1]);
}

TEST(ports_pids_and_temporary_names_vary) {
    check_pairs((const char *const[][2]){{"t --port 8000", "t --port 9000"},
                                         {"t --http-port=41234 a", "t --http-port=5001 a"},
                                         {"t --pid=57", "t --pid=59"},
                                         {"t http://localhost:8000/a", "t http://localhost:41234/a"},
                                         {"t 127.0.0.1:8000", "t 127.0.0.1:9000"},
                                         {"t tmp.abcdef.db", "t tmp.uvwxyz.db"},
                                         {NULL}},
                LP_MUST_VARY);
}

TEST(seeds_times_and_random_names_may_vary) {
    check_pairs((const char *const[][2]){{"t --seed 1", "t --seed 2"},
                                         {"t --gtest_random_seed=-17", "t --gtest_random_seed=4"},
                                         {"t 41234", "t 7"},
                                         {"t -p41234 run_3117.log", "t -p5001 run_12.log"},
                                         {"t 0x1f3a9c", "t 0xbe07"},
                                         {"t --seed=0x1f", "t --seed=0xabc123"},
                                         {"t --seed abcdef", "t --seed fedcab"},
                                         {"t --seed=k2m", "t --seed=Zp31xA"},
                                         {"t --at 2024-05-17T09:30:01", "t --at 2024-05-18T10:00:12"},
                                         {"t out.k3J9aQ", "t out.Zx81bb"},
                                         {"t --port 5001 --seed 1", "t --port 5002 --seed 2"},
                                         {NULL}},
                LP_MAY_VARY);
}

TEST(uuids_and_bare_ports_are_likely_to_vary) {
    check_pairs(
        (const char *const[][2]){{"t 1f79aa0d-4ec8-4a5c-aa83-5e8dc2f36573", "t 9be3c771-0c1d-4f02-b7e1-03a9d8e4f6aa"},
                                 {"t 550e8400-e29b-41d4-a716-446655440000", "t 123e4567-e89b-12d3-a456-426614174000"},
                                 {"t 41234", "t 50001"},
                                 {"t -p 8123", "t -p 9456"},
                                 {"t db:8123", "t db:9456"},
                                 {NULL}},
        LP_LIKELY_VARIES);
}

TEST(only_plain_words_cannot_vary) {
    static const struct {
        const char *name, *other;
        enum lp_variation expected;
    } cases[] = {{"t -s 12", "t -s 57", LP_COULD_VARY},
                 {"t 0.25", "t -0.7", LP_COULD_VARY},
                 {"t --id=a-Zk_3x", "t --id=aQ9-x_1", LP_COULD_VARY},
                 {"t 12", "t 13", LP_NEXT_CASE},
                 {"t --size 1000", "t --size 4096", LP_NEXT_CASE},
                 {"t old", "t young", LP_OTHER_COMMAND},
                 {"t fuzz", "t stress", LP_OTHER_COMMAND},
                 {"t sha256", "t base64", LP_OTHER_COMMAND},
                 {"t json-query", "t read_input", LP_OTHER_COMMAND},
                 {"t X11a.AddItem/0", "t X11a.GetSize/0", LP_OTHER_COMMAND},
                 {"t 12 a", "t 57 b", LP_OTHER_COMMAND},
                 {"t 12", "t 57 -v", LP_OTHER_COMMAND},
                 {"t 12", "u 57", LP_OTHER_COMMAND}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (lp_loose_variation_between(cases[i].name, cases[i].other) != cases[i].expected ||
            lp_loose_variation_between(cases[i].other, cases[i].name) != cases[i].expected)
            fail_msg("%s and %s", cases[i].name, cases[i].other);
}

TEST(cases_of_one_program_stay_apart) {
    check_pairs((const char *const[][2]){{"t 1", "t 2"},
                                         {"t -1", "t 1"},
                                         {"t --size 1000", "t --size 4096"},
                                         {"t case_2024_1.json", "t case_2024_2.json"},
                                         {"t old", "t young"},
                                         {"t --seed fixed", "t --seed random"},
                                         {"t strcmp", "t memcpy"},
                                         {"t sha256", "t base64"},
                                         {"t --filter=Cart.AddItem", "t --filter=Cart.GetSize"},
                                         {"t --filter=Http.HTTPGetStr", "t --filter=Http.XMLParseIt"},
                                         {"t --report=1", "t --report=2"},
                                         {"t --port 5001 a", "t --port 5002 b"},
                                         {"t 41234", "t 41234 -v"},
                                         {"t_4121", "t_4123"},
                                         {"t", "t 41234"},
                                         {NULL}},
                LP_OTHER_COMMAND);
}

static size_t count_misses(enum lp_variation (*compare)(const char *, const char *), const char *letters,
                           size_t length) {
    uint64_t state = 1;
    size_t misses = 0;
    for (int round = 0; round < 10000; round++) {
        char names[2][32] = {"t out.", "t out."};
        for (size_t i = 0; i < 2 * length; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            names[i % 2][strlen("t out.") + i / 2] = letters[(state >> 33) % strlen(letters)];
        }
        misses += compare(names[0], names[1]) == LP_OTHER_COMMAND;
    }
    return misses;
}

/* Those of mkstemp and of Python's tempfile. */
TEST(nearly_all_made_up_names_are_known_by_their_looks) {
    assert_true(
        count_misses(lp_variation_between, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 6) < 100);
    assert_true(count_misses(lp_variation_between, "abcdefghijklmnopqrstuvwxyz0123456789_", 8) < 200);
}

TEST(url_safe_tokens_could_vary) {
    const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    assert_in_range(count_misses(lp_loose_variation_between, letters, 8), 0, 10);
    assert_int_equal(count_misses(lp_loose_variation_between, letters, 22), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_pids_and_temporary_names_vary),
        cmocka_unit_test(seeds_times_and_random_names_may_vary),
        cmocka_unit_test(uuids_and_bare_ports_are_likely_to_vary),
        cmocka_unit_test(only_plain_words_cannot_vary),
        cmocka_unit_test(url_safe_tokens_could_vary),
        cmocka_unit_test(cases_of_one_program_stay_apart),
        cmocka_unit_test(nearly_all_made_up_names_are_known_by_their_looks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
