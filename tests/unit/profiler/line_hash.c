#include "profiler/report/line_hash.h"

#include <stdlib.h>

#include "tests/unit/testing.h"

#define LONG_LINE                                                                                                      \
    "same line that is long enough to fill the whole window of one hundred characters with no help from the line "     \
    "after it at all, really and truly so\n"

/* The hashes are those that GitHub's upload action gives for this text. */
TEST(a_line_has_the_hash_that_github_gives_it) {
    static const char text[] = "a é\r\n\t😀 b\rx\n\n\n" LONG_LINE LONG_LINE LONG_LINE "end";
    static const char *const hashes[] = {"aeb09631e0a7cb65:1", "1b9e49437a962120:1", "237e3e9d17639805:1",
                                         "7e3abda597f97eec:1", "465d42e8f7eec61e:1", "335a85a5d6621018:1",
                                         "335a85a5d6621018:2", "335a85a5d6621018:3", "43b6461eda086fe2:1"};
    for (uint32_t line = 1; line <= 9; line++) {
        char *hash = lp_line_hash(text, line);
        assert_string_equal(hash, hashes[line - 1]);
        free(hash);
    }
    assert_null(lp_line_hash(text, 0));
    assert_null(lp_line_hash(text, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_line_has_the_hash_that_github_gives_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
