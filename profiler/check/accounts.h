/* The sink that gives each test of a suite its figures. They are whole once the source has ended every process.
 * Ownership: borrows the suite and the gates. Context: the source's thread. */
#pragma once

#include "profiler/check/suite.h"

struct lp_accounts {
    struct lp_sink sink;
    struct lp_suite *suite;
    const struct lp_gates *gates;
    bool forbids_allocations;
    LP_VECTOR(uint8_t) roles_of_zone; /* good for those that have run */
    struct lp_map account_of_process;
};

void lp_accounts_init(struct lp_accounts *accounts, struct lp_suite *suite, const struct lp_gates *gates);
void lp_accounts_deinit(struct lp_accounts *accounts);
