/* Baselines hold the names of tests, so this test is only ever added to. */
#include <stdlib.h>
#include <string.h>

#include "profiler/check/test_name.h"
#include "tests/unit/testing.h"

/* `words` ends with NULL. The caller frees the name. */
static char *name_of(const char *const *words, struct lp_naming naming) {
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    struct lp_process *process = lp_catalog_edit_process(&catalog, 1);
    process->path = lp_strings_intern(&catalog.strings, *words);
    for (; *words; words++)
        LP_VECTOR_PUSH(&process->command, lp_strings_intern(&catalog.strings, *words));
    char *name = lp_test_name(&catalog, 1, naming);
    lp_catalog_deinit(&catalog);
    return name;
}

TEST(what_differs_between_runs_and_machines_is_left_out) {
    static const struct {
        const char *name, *words[4];
        struct lp_naming naming;
    } cases[] = {
        {"unit --in=a.txt -Iinclude", {"/src/build/unit", "--in=/src/data/a.txt", "-I/usr/include"}},
        {"unit DIR TMP", {"/src/build/unit", "/src/", "/tmp/x1y2"}},
        {"unit data/a.txt ''", {"./unit", "data/a.txt", ""}},
        {"build/unit src/data/a.txt", {"/src/build/unit", "/home/src/data/a.txt"}, {1, 2}},
        {"unit", {"/src/.libs/lt-unit"}},
        {"unit", {"/src/target/debug/deps/unit-0123456789abcdef"}},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        char *name = name_of(cases[i].words, cases[i].naming);
        assert_string_equal(name, cases[i].name);
        free(name);
    }
}

TEST(a_long_name_keeps_its_ends_and_gets_a_hash) {
    char word[301] = "";
    memset(word, 'x', sizeof word - 1);
    char *name = name_of((const char *[]){"unit", word, NULL}, (struct lp_naming){0});
    assert_int_equal(strspn(name + strlen("unit "), "x"), 95);
    assert_string_equal(name + 100 + strlen("…") + 99, " (7748fa1d)");
    free(name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_differs_between_runs_and_machines_is_left_out),
        cmocka_unit_test(a_long_name_keeps_its_ends_and_gets_a_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
