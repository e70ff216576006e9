/* The environment variables by which harnesses name the test that is running. The agent sends no others. */
#pragma once

enum lp_test_variable {
    LP_TEST_OF_USER,
    LP_TEST_OF_PYTEST,
    LP_TEST_OF_BATS,
    LP_TEST_OF_NEXTEST,
    LP_BINARY_OF_NEXTEST,
    LP_TEST_VARIABLE_COUNT
};

static inline const char *lp_test_variable_name(enum lp_test_variable variable) {
    static const char names[LP_TEST_VARIABLE_COUNT][24] = {
        [LP_TEST_OF_USER] = "LIMPET_TEST",
        [LP_TEST_OF_PYTEST] = "PYTEST_CURRENT_TEST",
        [LP_TEST_OF_BATS] = "BATS_TEST_NAME",
        [LP_TEST_OF_NEXTEST] = "NEXTEST_TEST_NAME",
        [LP_BINARY_OF_NEXTEST] = "NEXTEST_BINARY_ID",
    };
    return names[variable];
}
