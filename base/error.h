/* Errors as values. A function that can fail returns NULL for success, or an error whose message is one line for the
 * user: the cause and, where there is one, the cure.
 * Ownership: whoever receives an error passes it on or destroys it. Context: any thread; not signal-safe. */
#pragma once

#include "base/macros.h"

struct lp_error {
    char *message;
};

LP_MUST_USE LP_PRINTF(1, 2) __attribute__((returns_nonnull)) struct lp_error *lp_errorf(const char *format, ...);

/* Accepts NULL. */
void lp_error_destroy(struct lp_error *error);
