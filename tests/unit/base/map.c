#include "base/map.h"
#include "base/string_pool.h"
#include "tests/unit/testing.h"

TEST(a_map_agrees_with_an_array) {
    enum {
        KEYS = 500
    };
    uint64_t seed = 1, expected[KEYS] = {0};
    struct lp_map map = {0};
    for (int step = 0; step < 200000; step++) {
        uint32_t index = random_below(&seed, KEYS);
        uint64_t key = (uint64_t)index << 40;
        assert_int_equal(lp_map_get(&map, key), expected[index]);
        if (random_below(&seed, 2)) {
            lp_map_put(&map, key, expected[index] = random_word(&seed) | 1);
        } else {
            assert_int_equal(lp_map_remove(&map, key), expected[index]);
            expected[index] = 0;
        }
    }
    size_t count = 0;
    LP_MAP_EACH (entry, &map) {
        assert_int_equal(entry->value, expected[entry->key >> 40]);
        count++;
    }
    assert_int_equal(count, map.count);
    lp_map_deinit(&map);
}

TEST(strings_are_numbered_once_unless_appended) {
    struct lp_strings strings = {0};
    assert_int_equal(lp_strings_intern(&strings, ""), 0);
    assert_int_equal(lp_strings_intern(&strings, "a"), 1);
    assert_int_equal(lp_strings_intern(&strings, "b"), 2);
    assert_int_equal(lp_strings_intern(&strings, "a"), 1);
    lp_strings_append(&strings, "a");
    lp_strings_append(&strings, "c");
    assert_string_equal(lp_strings_get(&strings, 3), "a");
    assert_int_equal(lp_strings_intern(&strings, "c"), 4);
    lp_strings_deinit(&strings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(strings_are_numbered_once_unless_appended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
