#include <string.h>
#include <unistd.h>

#include "symbolizer/linux/elf_image.h"
#include "symbolizer/perf_map.h"
#include "tests/unit/testing.h"

static struct lp_perf_map *map_of(const char *text) {
    int fd = lp_open_bytes(text, strlen(text));
    struct lp_perf_map *map = lp_perf_map_create(fd);
    close(fd);
    return map;
}

TEST(the_last_line_wins) {
    struct lp_perf_map *map = map_of("1010 10 gone\n1000 100 LazyCompile:*old app.js:1\n0x1040 0x10 new\r\n");
    assert_null(lp_perf_map_find(map, 0xfff));
    assert_string_equal(lp_perf_map_find(map, 0x1010), "LazyCompile:*old app.js:1");
    assert_string_equal(lp_perf_map_find(map, 0x104f), "new");
    assert_string_equal(lp_perf_map_find(map, 0x1050), "LazyCompile:*old app.js:1");
    assert_null(lp_perf_map_find(map, 0x1100));
    lp_perf_map_destroy(map);
}

TEST(nonsense_is_skipped) {
    struct lp_perf_map *map = map_of("10 10 good\n\nhello\n10 10\n10 10 \n10 10x y\n10 -1 negative\n10 0 empty\n"
                                     "10 ffffffffffffffff wraps\n0 fffffffffffffffff too big\n10 10 unfinis");
    assert_string_equal(lp_perf_map_find(map, 0x10), "good");
    assert_null(lp_perf_map_find(map, 0x20));
    lp_perf_map_destroy(map);
}

TEST(an_empty_or_unreadable_file_names_nothing) {
    struct lp_perf_map *maps[] = {map_of(""), lp_perf_map_create(-1)};
    for (size_t i = 0; i < 2; i++) {
        assert_null(lp_perf_map_find(maps[i], 0));
        lp_perf_map_destroy(maps[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_line_wins),
        cmocka_unit_test(nonsense_is_skipped),
        cmocka_unit_test(an_empty_or_unreadable_file_names_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
