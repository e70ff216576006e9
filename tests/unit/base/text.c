#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "tests/unit/testing.h"

static void check_text(char *made, const char *expected) {
    assert_string_equal(made, expected);
    free(made);
}

TEST(nothing_can_steer_a_terminal) {
    check_text(lp_text_printable("é\t\x1b[0m\x7f"), "é\\x09\\x1b[0m\\x7f");
    check_text(lp_text_printable("\xc2\x9b"), "\\xc2\\x9b");
    check_text(lp_text_printable((char[]){'\xe2', '\x80', '\xae', 0}), "\\xe2\\x80\\xae");
}

TEST(only_true_utf8_is_kept) {
    check_text(lp_text_valid_utf8("a😀\xff"), "a😀\xef\xbf\xbd");
    check_text(lp_text_printable("\xc0\x80 \xed\xa0\x80 \xe2\x82"), "\\xc0\\x80 \\xed\\xa0\\x80 \\xe2\\x82");
}

TEST(shortening_and_quoting) {
    check_text(lp_text_shorten("ääääböööö", 6, true), "äää…öö");
    check_text(lp_text_shorten("abcde", 3, false), "ab…");
    check_text(lp_text_shorten("abc", 3, true), "abc");
    check_text(lp_text_shell_word("it's"), "'it'\\''s'");
    check_text(lp_text_shell_word(""), "''");
    check_text(lp_text_shell_word("-a=b/c"), "-a=b/c");
}

TEST(globs) {
    assert_true(lp_glob_matches("a*b*c", "abbbcbc"));
    assert_true(lp_glob_matches("?[1]", "é[1]"));
    assert_true(lp_glob_matches("a\\**", "a*"));
    assert_false(lp_glob_matches("a\\*", "ab"));
    assert_false(lp_glob_matches("a*b", "abc"));
    assert_false(lp_glob_matches("a?", "a"));
}

TEST(numbers_are_shown_to_three_digits) {
    assert_string_equal(lp_show_count(1234567).text, "1,234,567");
    assert_string_equal(lp_show_bytes(1536).text, "1.50 KiB");
    assert_string_equal(lp_show_bytes((1 << 20) - 1).text, "1.00 MiB");
    assert_string_equal(lp_show_time(999999).text, "1.00 ms");
    assert_string_equal(lp_show_time(99960).text, "100 µs");
}

TEST(sizes_are_read_as_people_write_them) {
    static const char *const good[] = {"1536k", "1536K", "1536KiB", "1.5 MB", "1.5m", "1572864", "1572864B"};
    static const char *const bad[] = {"", "k", "-1", "1e3", "1 x", "1kk", "0x10", "9999999999T"};
    uint64_t size;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        assert_true(lp_parse_size(good[i], &size) && size == 1572864);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(lp_parse_size(bad[i], &size));
}

TEST(a_path_is_normalised) {
    static const char *const pairs[][2] = {{"/a/b/../c.c", "/a/c.c"},
                                           {"./a//b/./c", "a/b/c"},
                                           {"a/../../b", "../b"},
                                           {"../../a/b/..", "../../a"},
                                           {"/a/..", "/"},
                                           {"C:/a/../..b", "C:/..b"},
                                           {"", ""}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        char *path = lp_path_normalise(pairs[i][0]);
        assert_string_equal(path, pairs[i][1]);
        free(path);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_normalised),
        cmocka_unit_test(nothing_can_steer_a_terminal),
        cmocka_unit_test(only_true_utf8_is_kept),
        cmocka_unit_test(shortening_and_quoting),
        cmocka_unit_test(globs),
        cmocka_unit_test(numbers_are_shown_to_three_digits),
        cmocka_unit_test(sizes_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
