/* The collector reads only a few files of /proc for a confined program, and only those of a recorded process. */
#include "tests/unit/testing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/collect/linux/control_message.h"
#include "profiler/collect/station.h"

static bool is_given(const char *name, const char *content) {
    struct lp_buffer text = {0};
    bool is_read = lp_process_read_file((uint32_t)getpid(), name, &text);
    assert_true(is_read ? memmem(text.bytes, text.size, content, strlen(content)) != NULL : text.size == 0);
    lp_buffer_deinit(&text);
    return is_read;
}

static bool is_given_of_thread(const char *name, const char *content) {
    char path[64];
    snprintf(path, sizeof path, "task/%d/%s", getpid(), name);
    return is_given(path, content);
}

TEST(only_what_a_scan_needs_is_given) {
    assert_false(is_given_of_thread("maps", ""));

    int arena = memfd_create(LP_ARENA_NAME_PREFIX "test", 0);
    assert_true(mmap(NULL, 1, PROT_READ, MAP_SHARED, arena, 0) != MAP_FAILED);
    assert_true(is_given("task", "\n"));
    assert_true(is_given_of_thread("maps", "[stack]"));
    assert_true(is_given_of_thread("fdinfo/1", "pos:"));
    const char *const others[] = {"cmdline", "fd/1", "maps/../cmdline", "fdinfo/1/../../cmdline", "fdinfo/../stat", ""};
    for (size_t i = 0; i < LP_COUNT(others); i++) {
        assert_false(is_given(others[i], ""));
        assert_false(is_given_of_thread(others[i], ""));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_a_scan_needs_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
