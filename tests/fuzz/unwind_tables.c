/* The agent's reader of .eh_frame. The input is a module's tables. It is read as it is, and then with a sound index and
 * common entry around it, which gets the fuzzer to the instructions. */
#include "agent/unwind/rule.h"
#include "tests/fuzz/fuzz.h"

static void learn_some(const uint8_t *bytes, size_t size) {
    struct lp_range all = {(uintptr_t)bytes, (uintptr_t)bytes + size};
    struct lp_unwind_tables tables = {all, all};
    for (uintptr_t offset = 0; offset < 1 << 20; offset = offset * 8 + 1)
        if (lp_rule_learn(&tables, all.start + offset, false) >> LP_RULE_BITS)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    learn_some(bytes, size);

    // clang-format off
    const uint8_t start[] = {
        1, 0x1b, 0x03, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 44, 0, 0, 0,                    /* the index */
        20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 12, 7, 8, 0x90, 1, 0, 0,   /* the common entry */
        (uint8_t)(size + 13), (uint8_t)((size + 13) >> 8), 0, 0, 28, 0, 0, 0,                     /* the function's */
        0xcc, 0xff, 0xff, 0xff, 0, 0, 1, 0, 0,
    };
    // clang-format on
    uint8_t *tables = malloc(sizeof start + size);
    memcpy(mempcpy(tables, start, sizeof start), bytes, size);
    learn_some(tables, sizeof start + size);
    free(tables);
    return 0;
}
