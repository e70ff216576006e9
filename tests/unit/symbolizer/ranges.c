#include "symbolizer/ranges.h"
#include "base/macros.h"
#include "tests/unit/testing.h"

enum {
    SPACE = 64,
    NONE = UINT16_MAX
};

static uint32_t find_slowly(const struct lp_range *all, size_t count, uint64_t address, enum lp_overlap_rule rule) {
    uint32_t best = NONE;
    for (size_t i = 0; i < count; i++)
        if (lp_range_holds(&all[i], address) && (best == NONE || (all[i].value > best) == (rule == LP_HIGHEST_WINS)))
            best = all[i].value;
    return best;
}

TEST(agrees_with_a_linear_search) {
    for (unsigned round = 0; round < 4000; round++) {
        unsigned seed = round;
        enum lp_overlap_rule rule = round % 2 ? LP_HIGHEST_WINS : LP_LOWEST_WINS;
        struct lp_range all[23];
        size_t count = round % LP_COUNT(all);
        struct lp_ranges ranges = {0};
        for (size_t i = 0; i < count; i++) {
            all[i].start = (uint64_t)rand_r(&seed) % SPACE;
            all[i].end = (uint64_t)rand_r(&seed) % SPACE;
            all[i].value = (uint32_t)rand_r(&seed) % 100;
            lp_ranges_add(&ranges, all[i].start, all[i].end, all[i].value);
        }
        lp_ranges_seal(&ranges, rule);
        for (uint64_t address = 0; address <= SPACE; address++) {
            const struct lp_range *found = lp_ranges_find(&ranges, address);
            assert_int_equal(found ? found->value : NONE, find_slowly(all, count, address, rule));
        }
        lp_ranges_deinit(&ranges);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_linear_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
