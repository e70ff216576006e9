/* Gaps that no program leaves on demand still keep a check from passing. */
#include <string.h>

#include "profiler/check/verdict.h"
#include "tests/unit/testing.h"

/* `doubt` is a part of the one that is expected, or NULL if the check must pass. */
static void judge(struct lp_recording recording, bool has_gaps, const char *doubt) {
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    catalog.recording = recording;
    struct lp_process process = {.pid = 1, .ending = LP_ENDING_EXIT, .has_heap = true, .has_gaps = has_gaps};
    process.path = lp_strings_intern(&catalog.strings, "./test");
    LP_VECTOR_PUSH(&process.command, process.path);
    *lp_catalog_edit_process(&catalog, 1) = process;

    struct lp_suite suite;
    lp_suite_init(&suite, &catalog, &(struct lp_selection){0});
    lp_suite_finish(&suite);
    struct lp_verdict verdict = {&suite, &(struct lp_gates){0}, &(struct lp_baseline){0}};
    verdict.program.ending = LP_ENDING_EXIT;
    lp_verdict_reach(&verdict);
    assert_int_equal(lp_verdict_outcome(&verdict), doubt ? LP_UNDECIDED : LP_PASSED);
    const lp_texts *doubts = has_gaps ? &lp_result_of(&verdict, 1)->doubts : &verdict.doubts;
    assert_true(!doubt || (doubts->count == 1 && strstr(doubts->items[0], doubt)));
    lp_verdict_deinit(&verdict);
    lp_suite_deinit(&suite);
    lp_catalog_deinit(&catalog);
}

TEST(each_gap_leaves_the_check_undecided) {
    const struct lp_recording whole = {.root_pid = 1, .records_heap = true, .state = LP_RECORDING_COMPLETE};
    struct lp_recording lossy = whole, unfinished = {.root_pid = 1, .records_heap = true};
    lossy.lost_events = 3;
    judge(whole, false, NULL);
    judge(lossy, false, "3 events were lost");
    judge(unfinished, false, "incomplete");
    judge(whole, true, "not recorded in full");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_gap_leaves_the_check_undecided)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
