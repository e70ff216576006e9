#include "profiler/event/live_blocks.h"
#include "tests/unit/testing.h"

TEST(the_table_agrees_with_an_array_at_any_spacing) {
    enum {
        PLACES = 3000
    };
    static const uint64_t spacings[] = {1, 8, 48, 4096, 0x1000000010};
    static const uint64_t sizes[] = {0,         24, LP_CELL_SIZE_LARGE - 2, LP_CELL_SIZE_LARGE - 1, LP_CELL_SIZE_LARGE,
                                     UINT64_MAX};
    uint64_t seed = 1;
    for (size_t i = 0; i < LP_COUNT(spacings); i++) {
        struct lp_live_blocks blocks = {0};
        struct lp_block expected[PLACES] = {{0}}, found; /* stack 0 where none is live */
        for (int step = 0; step < 50000; step++) {
            uint32_t place = random_below(&seed, PLACES);
            uint64_t address = place * spacings[i];
            struct lp_block block = {sizes[random_below(&seed, LP_COUNT(sizes))], (uint32_t)step + 1},
                            *known = &expected[place];
            if (random_below(&seed, 2)) {
                assert_int_equal(lp_live_blocks_add(&blocks, address, block), !known->stack);
                *known = known->stack ? *known : block;
            } else {
                assert_int_equal(lp_live_blocks_remove(&blocks, address, &found), known->stack != 0);
                assert_true(!known->stack || (found.size == known->size && found.stack == known->stack));
                known->stack = 0;
            }
        }
        lp_live_blocks_deinit(&blocks);
    }
}

TEST(memory_follows_the_live_blocks) {
    struct lp_live_blocks blocks = {0};
    struct lp_block block = {1, 1};
    for (uint64_t page = 0; page < 100000; page++)
        assert_true(lp_live_blocks_add(&blocks, page << 12, block) &&
                    lp_live_blocks_remove(&blocks, page << 12, &block));
    assert_in_range(blocks.page_capacity, 1, 64);
    lp_live_blocks_deinit(&blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_agrees_with_an_array_at_any_spacing),
        cmocka_unit_test(memory_follows_the_live_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
