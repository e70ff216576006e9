#include "profiler/collect/memory/range_set.h"
#include "tests/unit/testing.h"

enum {
    ADDRESSES = 200
};

static struct lp_address_range random_range(uint64_t *seed) {
    uint64_t start = random_below(seed, ADDRESSES - 12);
    return (struct lp_address_range){start, start + random_below(seed, 12)};
}

static void fill(bool *members, struct lp_address_range range, bool value) {
    for (uint64_t address = range.start; address < range.end; address++)
        members[address] = value;
}

static void assert_holds(const lp_range_set *set, const bool *members) {
    uint64_t size = 0;
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        assert_int_equal(lp_range_set_overlap(set, (struct lp_address_range){address, address + 1}), members[address]);
        size += members[address];
    }
    assert_int_equal(lp_range_set_size(set), size);
    assert_int_equal(lp_range_set_overlap(set, (struct lp_address_range){0, UINT64_MAX}), size);
    for (size_t i = 0; i < set->count; i++)
        assert_true(set->items[i].start < set->items[i].end && (i == 0 || set->items[i - 1].end < set->items[i].start));
}

TEST(a_set_agrees_with_an_array) {
    uint64_t seed = 1;
    lp_range_set set = {0};
    bool members[ADDRESSES] = {0};
    for (int step = 0; step < 5000; step++) {
        struct lp_address_range range = random_range(&seed);
        uint32_t action = random_below(&seed, 8);
        fill(members, range, action < 3);
        if (action == 0) {
            lp_range_set other = {0};
            struct lp_address_range second = random_range(&seed);
            fill(members, second, true);
            lp_range_set_add(&other, range);
            lp_range_set_add(&other, second);
            lp_range_set_add_all(&set, &other);
            LP_VECTOR_DEINIT(&other);
        } else {
            (action < 3 ? lp_range_set_add : lp_range_set_remove)(&set, range);
        }
        assert_holds(&set, members);
    }
    LP_VECTOR_DEINIT(&set);
}

TEST(coarsening_fills_the_smallest_gaps) {
    static const struct lp_address_range ranges[] = {
        {0, 1}, {3, 4}, {1000, 1001}, {1009, 1010}, {UINT64_MAX - 1, UINT64_MAX}};
    lp_range_set set = {0};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        lp_range_set_add(&set, ranges[i]);
    lp_range_set_coarsen(&set, 3);
    assert_int_equal(lp_range_set_size(&set), 4 + 10 + 1);
    lp_range_set_coarsen(&set, 1);
    assert_int_equal(lp_range_set_size(&set), UINT64_MAX);
    LP_VECTOR_DEINIT(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_agrees_with_an_array),
        cmocka_unit_test(coarsening_fills_the_smallest_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
