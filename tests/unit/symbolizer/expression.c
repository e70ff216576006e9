#include <dwarf.h>

#include "base/macros.h"
#include "symbolizer/linux/expression.h"
#include "tests/unit/testing.h"

static const uint64_t FAILS = 0xfa115;

#define CHECK(expected, ...)                                                                                           \
    assert_int_equal(evaluate((Dwarf_Op[]){__VA_ARGS__}, LP_COUNT(((Dwarf_Op[]){__VA_ARGS__}))), expected)

static bool read_word(void *context, uint64_t address, uint64_t *ret) {
    (void)context;
    *ret = 0x1122334455667788;
    return address == 0x108;
}

static uint64_t evaluate(const Dwarf_Op *ops, size_t count) {
    struct lp_frame_registers registers = {.values[3] = 0x100, .known = 1 << 3};
    struct lp_expression_inputs inputs = {.registers = &registers, .memory = &(struct lp_frame_memory){read_word}};
    uint64_t value;
    return lp_expression_evaluate(ops, count, &inputs, &value) ? value : FAILS;
}

TEST(computes) {
    CHECK(0x7788, {DW_OP_breg3, 8}, {DW_OP_deref_size, 2});
    CHECK(3, {DW_OP_lit2}, {DW_OP_lit5}, {DW_OP_swap}, {DW_OP_minus});
    CHECK(3, {DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_lit3}, {DW_OP_rot}, {DW_OP_drop}, {DW_OP_drop});
    CHECK(1, {DW_OP_lit1}, {DW_OP_neg}, {DW_OP_lit0}, {DW_OP_lt});
    CHECK(UINT64_C(1) << 63, {DW_OP_const8u, UINT64_C(1) << 63}, {DW_OP_consts, UINT64_MAX}, {DW_OP_div});
    CHECK(7, {DW_OP_lit7}, {DW_OP_lit1, .offset = 1}, {DW_OP_bra, 1, .offset = 2}, {DW_OP_lit9, .offset = 5});
}

TEST(refuses) {
    CHECK(FAILS, {DW_OP_breg4});
    CHECK(FAILS, {DW_OP_bregx, 1000});
    CHECK(FAILS, {DW_OP_breg3}, {DW_OP_deref});
    CHECK(FAILS, {DW_OP_call_frame_cfa});
    CHECK(FAILS, {DW_OP_lit1}, {DW_OP_plus});
    CHECK(FAILS, {DW_OP_lit1}, {DW_OP_lit0}, {DW_OP_div});
    CHECK(FAILS, {DW_OP_lit1}, {DW_OP_skip, (uint64_t)-3, .offset = 1}); /* never ends */
    CHECK(FAILS, {DW_OP_lit1}, {DW_OP_skip, (uint64_t)-4, .offset = 1}); /* fills the stack */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(computes), cmocka_unit_test(refuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
